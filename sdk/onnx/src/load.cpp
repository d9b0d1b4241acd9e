// From bytes to a document: parse, report what is unsupported, link, and only then read the data.
#include <fmt/format.h>

#include <algorithm>
#include <graft/onnx/support.hpp>

#include "operators/table.hpp"
#include "reader/link.hpp"
#include "reader/message.hpp"
#include "reader/parse.hpp"

namespace graft::onnx {
namespace {

using detail::Document;
using detail::Malformed;

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Runs a reader, and names the source in whatever it finds wrong.
template <class Read>
auto reading(const std::string& name, std::string_view bytes, const Read& read) {
  const auto refusal = [&](std::string_view cause) {
    return io::FileError(fmt::format("{}: {}", name, cause));
  };
  if (bytes.size() > kMaxModelBytes) {
    throw refusal("it is over protobuf's limit of 2 GiB; save it with external data");
  }
  try {
    return read();
  } catch (const protozero::exception&) {
    throw refusal("it is cut short, damaged or not in the ONNX format");
  } catch (const Malformed& error) {
    throw refusal(error.what());
  } catch (const ShapeError& error) {
    throw refusal(error.what());
  }
}

const Port& port_of(const detail::Declaration& declared) {
  if (!declared.is_tensor) {
    throw Malformed(fmt::format("it gives {} no type", detail::in_quotes(declared.port.name)));
  }
  return declared.port;
}

void list_ports(Document& document) {
  std::vector<bool> has_default(document.slots.size());
  for (const detail::Initializer& initializer : document.graph.initializers) {
    has_default[initializer.value.slot] = true;
  }
  for (const bool optional : {false, true}) {
    for (const detail::Declaration& input : document.graph.inputs) {
      if (has_default[input.slot] != optional) continue;
      (optional ? document.optional_inputs : document.inputs).push_back(port_of(input));
      document.input_slots.push_back(input.slot);
    }
  }
  for (const detail::Declaration& output : document.graph.outputs) {
    document.outputs.push_back(port_of(output));
  }
  if (document.outputs.empty()) throw Malformed("its graph has no output");
}

void list_weights(Document& document) {
  // PyTorch's older exporter stores equal tensors once, and passes them on through Identity. A
  // model of halves may pass its statistics through Cast.
  for (auto node = document.graph.nodes.rbegin(); node != document.graph.nodes.rend(); ++node) {
    if (!node->standard || (node->type != "Identity" && node->type != "Cast")) continue;
    const detail::Slot from = node->inputs[0].slot;
    const detail::Slot to = node->outputs[0].slot;
    if (from != detail::kOmitted && to != detail::kOmitted && document.slots[to].is_setting) {
      document.slots[from].is_setting = true;
    }
  }
  for (const detail::Initializer& initializer : document.graph.initializers) {
    const Array& array = document.tensors[initializer.tensor];
    const detail::SlotFacts& facts = document.slots[initializer.value.slot];
    if (is_float(array.dtype()) && array.rank() > 0 && facts.readers > 0 && !facts.is_setting) {
      document.weight_names.push_back(initializer.value.name);
      document.weights.push_back(initializer);
    }
  }
}

/// Whether a node may turn out to be unsupported once it has its inputs.
bool needs_rehearsal(const Document& document) {
  return std::ranges::any_of(document.slots, [](const detail::SlotFacts& slot) {
    const detail::Operator* standard = slot.producer ? slot.producer->standard : nullptr;
    return standard != nullptr && standard->may_refuse != nullptr &&
           standard->may_refuse(*slot.producer);
  });
}

std::shared_ptr<const Document> read_document(const std::string& name,
                                              const detail::Source& source) {
  return reading(name, source.bytes, [&] {
    detail::Parsed parsed = detail::parse(source.bytes);
    parsed.findings.report(name);
    auto document = std::make_shared<Document>();
    document->source = name;
    document->graph = std::move(parsed.graph);
    document->slots = detail::link(document->graph);
    list_ports(*document);
    detail::Data data = detail::read_data(parsed.tensors, source, true);
    document->external_files = std::move(data.external_files);
    for (Tensor& tensor : data.tensors) {
      document->tensors.emplace_back(std::move(tensor));
    }
    list_weights(*document);
    if (needs_rehearsal(*document)) detail::Tracer(*document, nullptr).rehearse();
    return document;
  });
}

detail::Source source_of(io::InputFile& file) {
  return {text_of(file.map()), &file, absolute(file.path()).parent_path()};
}

}  // namespace

Model Model::load(const std::filesystem::path& file) {
  io::InputFile input(file);
  return Model(read_document(file.string(), source_of(input)));
}

Model Model::open(const std::filesystem::path& file) {
  io::InputFile input(file);
  detail::Source source = source_of(input);
  source.defers = true;
  return Model(read_document(file.string(), source));
}

Model Model::from_bytes(std::span<const std::byte> bytes, const std::filesystem::path& folder) {
  return Model(read_document("the model", {text_of(bytes), nullptr, folder}));
}

Tensor read_tensor(const std::filesystem::path& file) {
  io::InputFile input(file);
  const detail::Source source = source_of(input);
  return reading(file.string(), source.bytes, [&] {
    const detail::StoredTensor stored(source.bytes);
    if (!detail::dtype_for(stored.type)) {
      throw Malformed("Graft lacks the type " + detail::type_name(stored.type));
    }
    if (stored.too_many_axes) throw Malformed("it has more than 8 axes");
    return detail::read_data({&stored, 1}, source, false).tensors[0].clone();
  });
}

}  // namespace graft::onnx
