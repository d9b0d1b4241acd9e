#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <graft/graph/compile.hpp>
#include <graft/io.hpp>
#include <graft/onnx/session.hpp>

#include "trace/inputs.hpp"
#include "trace/tracer.hpp"

namespace graft::onnx {
namespace {

using Arrays = std::vector<Array>;
using Words = std::vector<std::int64_t>;

/// A tensor's bytes as plain numbers, which a compiled function's cache tells apart. Never empty.
Words words_of(const Tensor& tensor) {
  const Tensor dense = tensor.contiguous();
  const std::span<const std::byte> bytes = dense.read_bytes();
  Words words(bytes.size() / sizeof(std::int64_t) + 1);
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
  return words;
}

Array array_from(const Words& words, const Array& like) {
  Tensor tensor(like.dtype(), like.shape());
  {
    const WriteGuard<std::byte> bytes = tensor.overwrite_bytes();
    std::ranges::copy(std::as_bytes(std::span(words)).first(bytes.size()), bytes.begin());
  }
  return Array(std::move(tensor));
}

}  // namespace

const Array& NamedArrays::at(const std::string& name) const {
  if (const auto found = find(name); found != end()) return found->second;
  std::string names;
  for (const auto& entry : *this) {
    names += (names.empty() ? "" : ", ") + detail::in_quotes(entry.first);
  }
  throw Error(fmt::format("no array is named {}; there are [{}]", detail::in_quotes(name), names));
}

class Session::State {
 public:
  State(Runtime runtime, const Model& model)
      : document(model.document_),
        runtime_(std::move(runtime)),
        weights_(evaluate(runtime_, model.weights_)),
        decides_shape_(document->input_slots.size()),
        compiled_(runtime_, {this}) {}

  Call prepare(const NamedArrays& inputs) {
    Words positions;
    Arrays arrays;
    std::vector<Tensor> tensors;
    for (const auto& [name, array] : inputs) {
      positions.push_back(static_cast<std::int64_t>(position_of(name)));
      arrays.push_back(accepted(array, detail::input_at(*document, positions.back())));
      tensors.push_back(arrays.back().tensor());
    }
    // Each failed trace finds at least one more input whose values decide a shape.
    while (true) {
      std::vector<Words> fixed(arrays.size());
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        if (decides_shape_[positions[i]]) fixed[i] = words_of(tensors[i]);
      }
      try {
        return {compiled_.program(positions, arrays, fixed), tensors};
      } catch (const Again&) {
        continue;
      }
    }
  }

  const std::shared_ptr<const detail::Document> document;

 private:
  struct Again : std::exception {};

  struct Function {
    State* state;

    Arrays operator()(const Words& positions, const Arrays& arrays,
                      const std::vector<Words>& fixed) const {
      return state->trace(positions, arrays, fixed);
    }
  };

  std::size_t position_of(const std::string& name) const {
    for (std::size_t i = 0; i < document->input_slots.size(); ++i) {
      if (detail::input_at(*document, i).name == name) return i;
    }
    detail::refuse_inputs(*document, "there is no input " + detail::in_quotes(name));
  }

  Array accepted(const Array& given, const Port& port) const {
    Array array = evaluate(runtime_, given);
    try {
      return array.dtype() == port.dtype ? array : Array(io::convert(array.tensor(), port.dtype));
    } catch (const ShapeError& error) {
      detail::refuse_inputs(
          *document, fmt::format("the input {}: {}", detail::in_quotes(port.name), error.what()));
    }
  }

  Arrays trace(const Words& positions, const Arrays& arrays, const std::vector<Words>& fixed) {
    Arrays inputs(document->input_slots.size());
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      inputs[positions[i]] = fixed[i].empty() ? arrays[i] : array_from(fixed[i], arrays[i]);
    }
    try {
      return detail::Tracer(*document, &runtime_).run(weights_, inputs);
    } catch (const detail::NeedsValues& need) {
      for (const Array& placeholder : need.placeholders) {
        const auto found = std::ranges::find(arrays, &placeholder.node(),
                                             [](const Array& array) { return &array.node(); });
        if (found == arrays.end()) throw UnsupportedError(need.what());
        decides_shape_[positions[found - arrays.begin()]] = true;
      }
      throw Again();
    }
  }

  Runtime runtime_;
  Arrays weights_;
  std::vector<std::atomic<bool>> decides_shape_;  ///< For each input.
  Compiled<Function> compiled_;
};

std::vector<const Tensor*> Session::Call::arguments() const {
  std::vector<const Tensor*> addresses(tensors.size());
  std::ranges::transform(tensors, addresses.begin(), [](const Tensor& tensor) { return &tensor; });
  return addresses;
}

Session::Session(Runtime runtime, const Model& model)
    : state_(std::make_shared<State>(std::move(runtime), model)) {}

Session::Call Session::prepare(const NamedArrays& inputs) const { return state_->prepare(inputs); }

NamedArrays Session::run(const NamedArrays& inputs) const {
  const Call call = prepare(inputs);
  std::vector<Tensor> results = call.program.run(call.arguments());
  NamedArrays outputs;
  for (std::size_t i = 0; i < results.size(); ++i) {
    outputs.emplace(state_->document->outputs[i].name, Array(std::move(results[i])));
  }
  return outputs;
}

}  // namespace graft::onnx
