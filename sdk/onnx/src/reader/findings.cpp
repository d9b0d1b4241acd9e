#include "reader/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "operators/table.hpp"
#include "reader/message.hpp"
#include "reader/tensors.hpp"

namespace graft::onnx::detail {
namespace {

/// The attributes whose value is one of ONNX's element types.
constexpr std::string_view kTypeAttributes[] = {"to", "dtype", "output_dtype", "output_datatype"};

void check_counts(const NodeRecord& node) {
  const auto [least, most] = node.standard->inputs;
  if (node.inputs.size() < least || node.inputs.size() > most || node.outputs.empty()) {
    throw Malformed(fmt::format("{} cannot have {} inputs and {} outputs", title_of(node),
                                node.inputs.size(), node.outputs.size()));
  }
}

}  // namespace

void Findings::check_type(std::int64_t code) {
  if (!dtype_for(code)) add("the type " + type_name(code));
}

void Findings::check_node(NodeRecord& node, std::string_view domain) {
  if (!domain.empty() && domain != "ai.onnx") {
    add(fmt::format("the operator {}.{}", printable(domain), printable(node.type)));
    return;
  }
  node.standard = find_operator(node.type);
  if (!node.standard) {
    add("the operator " + printable(node.type));
    return;
  }
  if (node.opset < node.standard->since) {
    add(fmt::format("the operator {} before opset {}", node.type, node.standard->since));
    return;
  }
  if (node.opset < 7 && node.standard->choices_for("is_test") &&
      !std::ranges::contains(node.attributes, "is_test", &Attribute::name)) {
    add(fmt::format("{} with is_test = 0, its default before opset 7", node.type));
  }
  check_counts(node);
  for (std::size_t i = node.standard->outputs; i < node.outputs.size(); ++i) {
    if (node.outputs[i].name.empty()) continue;
    add(fmt::format("{} with more than {} outputs", node.type, node.standard->outputs));
    break;
  }
  for (const Attribute& attribute : node.attributes) {
    check_attribute(node, attribute);
  }
}

void Findings::check_attribute(const NodeRecord& node, const Attribute& attribute) {
  const Operator& standard = *node.standard;
  const std::optional<std::vector<std::string_view>> choices = standard.choices_for(attribute.name);
  if (!choices) {
    add(fmt::format("the attribute {} of {}", printable(attribute.name), standard.name));
    return;
  }
  if (std::ranges::count(node.attributes, attribute.name, &Attribute::name) > 1) {
    throw Malformed(fmt::format("{} has the attribute {} twice", title_of(node), attribute.name));
  }
  const auto check_choice = [&](const std::string& value) {
    if (choices->empty() || std::ranges::contains(*choices, value)) return;
    add(fmt::format("{} with {} = {}", standard.name, attribute.name, printable(value)));
  };
  std::ranges::for_each(attribute.texts, check_choice);
  for (const std::int64_t value : attribute.integers) {
    check_choice(std::to_string(value));
    if (value != 0 && std::ranges::contains(kTypeAttributes, attribute.name)) check_type(value);
  }
}

void Findings::report(std::string_view source) const {
  if (counts_.empty()) return;
  constexpr std::size_t kMostListed = 500;
  std::string text = fmt::format("{} uses what Graft does not support:\n", source);
  for (std::size_t listed = 0; const auto& [what, count] : counts_) {
    if (listed++ == kMostListed) {
      text += fmt::format("  and {} more\n", counts_.size() - kMostListed);
      break;
    }
    text +=
        count == 1 ? fmt::format("  {}\n", what) : fmt::format("  {} ({} times)\n", what, count);
  }
  throw UnsupportedError(text +
                         "Export the model without them; docs/onnx-operators.md lists what "
                         "is supported.");
}

}  // namespace graft::onnx::detail
