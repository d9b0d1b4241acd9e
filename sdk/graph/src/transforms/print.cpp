#include "transforms/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <unordered_map>

#include "control/compound.hpp"
#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

/// How tightly an expression holds together, as in C++.
enum Precedence { kComparison, kSum, kProduct, kNegation, kAtom };

struct Expression {
  std::string text;
  Precedence precedence = kAtom;

  std::string within(int needed) const {
    return precedence >= needed ? text : fmt::format("({})", text);
  }
};

const Expression* infix_of(Opcode opcode) {
  static const std::map<Opcode, Expression> kSigns{
      {Opcode::add, {"+", kSum}},           {Opcode::subtract, {"-", kSum}},
      {Opcode::multiply, {"*", kProduct}},  {Opcode::divide, {"/", kProduct}},
      {Opcode::equal, {"==", kComparison}}, {Opcode::not_equal, {"!=", kComparison}},
      {Opcode::less, {"<", kComparison}},   {Opcode::less_equal, {"<=", kComparison}}};
  const auto found = kSigns.find(opcode);
  return found == kSigns.end() ? nullptr : &found->second;
}

Expression literal_of(const Array& value) {
  const graft_immediate immediate = operation_of<Elementwise>(value)->immediate;
  std::string text = fmt::to_string(immediate.integer);
  if (is_float(value.dtype())) text = fmt::to_string(immediate.real);
  if (value.dtype() == DType::u64)
    text = std::to_string(static_cast<std::uint64_t>(immediate.integer));
  return {text, text[0] == '-' ? kNegation : kAtom};
}

class Printer {
 public:
  /// `names` counts the names that have been given, by their letter.
  Printer(std::map<char, std::size_t>& names, std::string indent)
      : names_(names), indent_(std::move(indent)) {}

  std::string function(const Arrays& parameters, std::size_t arguments, const Arrays& results) && {
    std::vector<std::string> declared;
    for (const Array& parameter : parameters) {
      const std::string name = next_name(declared.size() < arguments ? 'x' : 'c');
      declared.push_back(name + ": " + to_string(parameter));
      expressions_[&parameter.node()] = {name};
    }
    const Arrays order = in_dependency_order(results);
    count_uses(results);
    for (const Array& value : order) {
      count_uses(value.node().inputs);
    }
    for (const Array& value : order) {
      if (!expressions_.contains(&value.node())) add(value);
    }
    return fmt::format("({}) {{\n{}{}  return {}\n{}}}", fmt::join(declared, ", "), lines_, indent_,
                       fmt::join(texts_of(results), ", "), indent_);
  }

 private:
  std::string next_name(char letter) { return fmt::format("{}{}", letter, names_[letter]++); }
  const Expression& of(const Array& value) const { return expressions_.at(&value.node()); }

  void count_uses(const Arrays& values) {
    for (const Array& value : values) {
      ++uses_[&value.node()];
    }
  }

  std::vector<std::string> texts_of(const Arrays& values) const {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Array& value : values) {
      texts.push_back(of(value).text);
    }
    return texts;
  }

  void add(const Array& value) {
    constexpr std::size_t kLongestInline = 60;
    Expression expression = expression_of(value);
    const bool is_short_anyway = is_result(value) || is_literal(*value.node().operation);
    if (!is_short_anyway && (uses_[&value.node()] > 1 || compound_of(value) != nullptr ||
                             expression.text.size() > kLongestInline)) {
      const std::string name = next_name('t');
      lines_ += fmt::format("{}  {} = {}\n", indent_, name, expression.text);
      expression = {name};
    }
    expressions_[&value.node()] = std::move(expression);
  }

  Expression expression_of(const Array& value) {
    const Arrays& in = value.node().inputs;
    if (is_result(value)) {
      return {
          fmt::format("{}[{}]", of(in[0]).text, compound_of(in[0])->position_of(index_of(value)))};
    }
    const auto* elementwise = operation_of<Elementwise>(value);
    if (!elementwise) return call_of(value);
    if (elementwise->opcode == Opcode::constant) return literal_of(value);
    if (elementwise->opcode == Opcode::negate)
      return {fmt::format("-{}", of(in[0]).within(kAtom)), kNegation};
    const Expression* sign = infix_of(elementwise->opcode);
    if (!sign) return call_of(value);
    // Floats are not associative, so a right operand keeps its brackets.
    return {fmt::format("{} {} {}", of(in[0]).within(std::max<int>(sign->precedence, kSum)),
                        sign->text, of(in[1]).within(sign->precedence + 1)),
            sign->precedence};
  }

  /// A dtype and shape are shown where they are not those of the first input.
  Expression call_of(const Array& value) {
    const Node& node = value.node();
    const Compound* compound = compound_of(value);
    std::vector<std::string> parts = texts_of(node.inputs);
    if (std::string details = node.operation->details(); !details.empty()) {
      parts.push_back(std::move(details));
    }
    const bool is_like_input = !node.inputs.empty() && node.inputs[0].shape() == node.shape &&
                               node.inputs.back().dtype() == node.dtype;
    const std::string type =
        is_like_input || compound != nullptr ? "" : fmt::format(" -> {}", to_string(value));
    std::string text =
        fmt::format("{}({}{})", node.operation->name(), fmt::join(parts, ", "), type);
    if (compound) {
      const Body& body = compound->body;
      text += ' ';
      text += Printer(names_, indent_ + "  ")
                  .function(body.parameters(), body.parameters().size(),
                            with_compounds_restricted(body.results()));
    }
    return {text};
  }

  std::map<char, std::size_t>& names_;
  std::string indent_;
  std::string lines_;
  std::unordered_map<const Node*, Expression> expressions_;
  std::unordered_map<const Node*, std::size_t> uses_;
};

}  // namespace

std::string print(const Arrays& parameters, std::size_t arguments, const Arrays& results) {
  std::map<char, std::size_t> names;
  return Printer(names, "").function(parameters, arguments, results);
}

}  // namespace graft::detail
