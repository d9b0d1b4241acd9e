#include "models/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <graft/io.hpp>
#include <graft/onnx/support.hpp>
#include <random>

namespace graft::cli {
namespace {

using Sizes = std::map<std::string, std::int64_t>;

/// NAME=VALUE. Either may hold "=", so a name that the model has comes first. A model with one
/// input needs no name.
std::pair<std::string, std::string> assignment(const std::string& option, const std::string& text,
                                               const onnx::Model& model) {
  std::error_code absent;
  const bool is_file = model.inputs().size() == 1 && std::filesystem::exists(text, absent);
  std::size_t end = is_file ? std::string::npos : text.find('=');
  for (const auto* ports : {&model.inputs(), &model.optional_inputs()}) {
    for (const onnx::Port& port : *ports) {
      if (text.starts_with(port.name + "=")) {
        end = end == std::string::npos ? port.name.size() : std::max(end, port.name.size());
      }
    }
  }
  if (end != std::string::npos) return {text.substr(0, end), text.substr(end + 1)};
  if (model.inputs().size() == 1) return {model.inputs()[0].name, text};
  throw UsageError(fmt::format(R"(--{} takes NAME=..., not "{}")", option, text));
}

/// Such as 1,3,224,224 or 1x3x224x224, in brackets or not.
Shape shape_in(const std::string& text) {
  std::string words = text;
  std::erase_if(words, [](char c) { return std::string_view("[]() ").contains(c); });
  std::ranges::replace(words, 'x', ',');
  Shape shape;
  const char* const last = words.data() + words.size();
  for (const char* next = words.data(); next < last;) {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(next, last, extent);
    if (error != std::errc{} || extent < 0 || (end != last && *end != ',') ||
        shape.size() == kMaxRank) {
      throw UsageError(fmt::format(R"(--shape takes sizes such as 1,3,224,224, not "{}")", text));
    }
    shape.push_back(extent);
    next = end + 1;
  }
  return shape;
}

Tensor read_input(const std::filesystem::path& file) {
  return file.extension() == ".pb" ? onnx::read_tensor(file) : io::read_npy(file);
}

/// Floats from -1 to 1. Integers are 0 or 1, which suits token ids and masks alike.
Array random_array(DType dtype, const Shape& shape, std::minstd_rand& random) {
  Tensor tensor(dtype, shape);
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    for (T& value : tensor.overwrite<T>()) {
      const float real = std::uniform_real_distribution(-1.0F, 1.0F)(random);
      value = static_cast<T>(is_float(dtype) ? real : std::ceil(std::max(real, 0.0F)));
    }
  });
  return Array(std::move(tensor));
}

/// The sizes that the given inputs put on the model's named axes.
Sizes named_sizes(const Workload& workload) {
  Sizes sizes;
  for (const onnx::Port& port : workload.model.inputs()) {
    const auto given = workload.inputs.find(port.name);
    if (given == workload.inputs.end() || !port.shape) continue;
    for (std::size_t axis = 0; axis < std::min(port.shape->size(), given->second.rank()); ++axis) {
      sizes.emplace((*port.shape)[axis].name, given->second.shape()[axis]);
    }
  }
  sizes.erase("");
  return sizes;
}

/// An open first axis is taken for a batch of one. No other has a natural size.
Shape shape_for(const onnx::Port& port, const Sizes& sizes) {
  const auto refuse = [&] {
    throw Error(
        fmt::format("the input {} has open sizes; give it with --input NAME=FILE.npy, or "
                    "fix them with --shape NAME=SIZE,SIZE,...",
                    to_string(port)));
  };
  if (!port.shape) refuse();
  Shape shape;
  bool assumed = false;
  for (const auto& [size, name] : *port.shape) {
    const std::optional<std::int64_t> known = sizes.contains(name) && !size ? sizes.at(name) : size;
    if (!known && !shape.empty()) refuse();
    assumed = assumed || !known;
    shape.push_back(known.value_or(1));
  }
  if (assumed) {
    fmt::print(stderr, "Taking the input {} as {}; --shape sets another.\n", to_string(port),
               to_string(shape));
  }
  return shape;
}

DType dtype_of_input(const onnx::Model& model, const std::string& name) {
  for (const auto* ports : {&model.inputs(), &model.optional_inputs()}) {
    const auto found = std::ranges::find(*ports, name, &onnx::Port::name);
    if (found != ports->end()) return found->dtype;
  }
  return DType::f32;  // The session will refuse the name.
}

}  // namespace

ModelOptions::ModelOptions(CommandLine& line, Absent absent)
    : file(line.argument("MODEL", "an ONNX file")),
      inputs_(line.list("input", "NAME=FILE", "an input's values, in an npy file; may repeat")),
      shapes_(line.list("shape", "NAME=SIZES",
                        "random values of this shape, such as 1,3,224,224, for an input that has "
                        "no file; may repeat")),
      absent_(absent) {}

Workload ModelOptions::load() const {
  const double start = now();
  Workload workload{onnx::Model::open(file), {}, now() - start};
  for (const std::string& text : inputs_) {
    const auto [name, path] = assignment("input", text, workload.model);
    if (path.empty()) throw UsageError(fmt::format(R"(--input "{}" names no file)", text));
    if (!workload.inputs.emplace(name, Array(read_input(path))).second) {
      throw UsageError(fmt::format(R"(the input "{}" is given twice)", name));
    }
  }
  std::minstd_rand random;
  for (const std::string& text : shapes_) {
    const auto [name, sizes] = assignment("shape", text, workload.model);
    const Shape shape = shape_in(sizes);
    if (!workload.inputs.contains(name)) {
      workload.inputs.emplace(name,
                              random_array(dtype_of_input(workload.model, name), shape, random));
    } else if (workload.inputs.at(name).shape() != shape) {
      throw UsageError(fmt::format(R"(--shape "{}" contradicts that input's other shape, {})", text,
                                   to_string(workload.inputs.at(name).shape())));
    }
  }
  const auto is_declared = [&](const auto& input) {
    return std::ranges::count(workload.model.inputs(), input.first, &onnx::Port::name) +
               std::ranges::count(workload.model.optional_inputs(), input.first,
                                  &onnx::Port::name) !=
           0;
  };
  // A misnamed input is the fault to report, and not the one that it leaves open.
  if (absent_ == Absent::refused || !std::ranges::all_of(workload.inputs, is_declared))
    return workload;
  const Sizes sizes = named_sizes(workload);
  for (const onnx::Port& port : workload.model.inputs()) {
    if (workload.inputs.contains(port.name)) continue;
    const Shape shape = shape_for(port, sizes);
    if (element_count(shape) > onnx::kMaxElements) {
      throw Error(fmt::format("the input {} is over the limit of 2^36 elements", to_string(port)));
    }
    workload.inputs.emplace(port.name, random_array(port.dtype, shape, random));
  }
  return workload;
}

void ModelOptions::protect_from(const std::filesystem::path& output, const onnx::Model& model,
                                const std::filesystem::path& config) const {
  std::vector<std::filesystem::path> sources = model.external_files();
  sources.insert(sources.end(), {file, config});
  for (const std::string& text : inputs_) {
    sources.emplace_back(assignment("input", text, model).second);
  }
  for (const std::filesystem::path& source : sources) {
    if (std::error_code absent; equivalent(output, source, absent)) {
      throw UsageError(fmt::format("writing {} would replace {}; name another file",
                                   output.string(), source.string()));
    }
  }
}

Trial::Trial(const Runtime& runtime, const Workload& workload)
    : call_(onnx::Session(runtime, workload.model).prepare(workload.inputs)) {
  for (Tensor& tensor : call_.tensors) {
    tensor = tensor.clone();  // A constant would stay on a device.
  }
  run();
}

double Trial::run() {
  // As if the application had filled them anew, which makes a device's copies stale.
  for (const Tensor& tensor : call_.tensors) {
    visit_dtype(tensor.dtype(), [&]<class T>(std::type_identity<T>) { tensor.update<T>(); });
  }
  const double start = now();
  outputs_.clear();
  outputs_ = call_.program.run(call_.arguments());
  for (const Tensor& output : outputs_) {
    output.read_bytes();
  }
  return now() - start;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace graft::cli
