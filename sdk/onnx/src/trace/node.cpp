#include "trace/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graft/io.hpp>

#include "reader/tensors.hpp"

namespace graft::onnx::detail {
namespace {

[[noreturn]] void refuse_attribute(std::string_view name, std::string_view wanted) {
  throw ShapeError(fmt::format("the attribute {} must be {}", name, wanted));
}

template <class T>
const T& only(const std::vector<T>& values, std::string_view name, std::string_view wanted) {
  if (values.size() != 1) refuse_attribute(name, wanted);
  return values[0];
}

template <class T>
std::vector<T> values_as(const Node& node, const Value& value) {
  constexpr std::int64_t kLongestList = 1 << 20;
  if (value.array.size() > kLongestList) {
    throw ShapeError(to_string(value.array) + " is too long for a list of sizes");
  }
  node.tracer.spend(value.array.size() / 1024);
  const Array data = value.known.has_value() ? value.known : node.value_of(value.array);
  return io::convert(data.tensor(), dtype_of<T>).template to_vector<T>();
}

}  // namespace

bool Node::wants(std::size_t output) const {
  return output < record_.outputs.size() && record_.outputs[output].slot != kOmitted;
}

const Value& Node::value(std::size_t input) const {
  static const Value omitted;
  const bool listed = input < record_.inputs.size() && record_.inputs[input].slot != kOmitted;
  return listed ? tracer.at(record_.inputs[input].slot) : omitted;
}

bool Node::has(std::size_t input) const {
  return value(input).array.has_value() || value(input).sequence != nullptr;
}

const Array& Node::operator[](std::size_t input) const {
  const Array& array = value(input).array;
  if (!array.has_value()) throw ShapeError(fmt::format("its input {} must be a tensor", input));
  return array;
}

const Sequence& Node::sequence(std::size_t input) const {
  const auto& tensors = value(input).sequence;
  if (!tensors) throw ShapeError(fmt::format("its input {} must be a sequence", input));
  return *tensors;
}

std::vector<Array> Node::arrays() const {
  std::vector<Array> all;
  while (all.size() < record_.inputs.size()) {
    all.push_back((*this)[all.size()]);
  }
  return all;
}

Values Node::values() const {
  Values all;
  while (all.size() < record_.inputs.size()) {
    all.push_back(value(all.size()));
  }
  return all;
}

std::optional<Node> Node::producer(std::size_t input, std::string_view type) const {
  if (!has(input)) return std::nullopt;
  const SlotFacts& facts = tracer.document.slots[record_.inputs[input].slot];
  const NodeRecord* source = facts.producer;
  if (!source || !source->standard || source->type != type || facts.readers != 1)
    return std::nullopt;
  return Node(tracer, *source);
}

Integers Node::known_integers(std::size_t input) const {
  (*this)[input];
  return values_as<std::int64_t>(*this, value(input));
}

std::int64_t Node::known_integer(std::size_t input) const {
  if ((*this)[input].size() != 1) {
    throw ShapeError(fmt::format("its input {} must be one number", input));
  }
  return known_integers(input)[0];
}

std::vector<double> Node::known_reals(std::size_t input) const {
  (*this)[input];
  return values_as<double>(*this, value(input));
}

std::optional<double> Node::constant(std::size_t input) const {
  const Array& data = value(input).known;
  if (!data.has_value() || data.size() != 1 || !is_float(data.dtype())) return std::nullopt;
  return known_reals(input)[0];
}

const Attribute* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(record_.attributes, name, &Attribute::name);
  return found == record_.attributes.end() ? nullptr : &*found;
}

const Attribute& Node::attribute(std::string_view name) const {
  static const Attribute absent;
  const Attribute* found = find(name);
  return found ? *found : absent;
}

std::int64_t Node::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
  if (fallback && !has_attribute(name)) return *fallback;
  return moderate(only(attribute(name).integers, name, "one integer"));
}

double Node::real(std::string_view name, double fallback) const {
  return has_attribute(name) ? only(attribute(name).reals, name, "one float") : fallback;
}

std::string Node::text(std::string_view name, std::optional<std::string> fallback) const {
  if (fallback && !has_attribute(name)) return std::move(*fallback);
  return only(attribute(name).texts, name, "one text");
}

Integers Node::integers(std::string_view name, std::size_t count, std::int64_t fallback) const {
  if (!has_attribute(name)) return Integers(count, fallback);
  const Integers& values = attribute(name).integers;
  if (values.size() != count) refuse_attribute(name, fmt::format("{} integers", count));
  std::ranges::for_each(values, moderate);
  return values;
}

DType Node::dtype(std::string_view name, std::optional<DType> fallback) const {
  const std::optional<DType> named = dtype_for(integer(name, 0));
  if (!named && !fallback) refuse_attribute(name, "a type");
  return named ? *named : *fallback;
}

const Array& Node::tensor(std::string_view name) const {
  const std::optional<std::size_t> position = attribute(name).tensor;
  if (!position) refuse_attribute(name, "a tensor");
  return tracer.document.tensors[*position];
}

const Graph& Node::graph(std::string_view name) const {
  if (!attribute(name).graph) refuse_attribute(name, "a graph");
  return *attribute(name).graph;
}

std::optional<Integers> Node::listed(std::string_view name, std::size_t input) const {
  if (!has_attribute(name)) return has(input) ? std::optional(known_integers(input)) : std::nullopt;
  if (has(input)) throw ShapeError(fmt::format("it has {} as an attribute and as an input", name));
  return attribute(name).integers;
}

std::int64_t moderate(std::int64_t number) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 30;
  if (number < -kLimit || number > kLimit) {
    throw ShapeError(fmt::format("{} is too large for a size, a count or an axis", number));
  }
  return number;
}

Array as_literal(const Array& data, const Shape& shape) {
  return visit_dtype(data.dtype(), [&]<class T>(std::type_identity<T>) {
    using Plain = std::conditional_t<std::is_class_v<T>, float, T>;
    return full(shape, static_cast<Plain>(data.item<T>()), data.dtype());
  });
}

Array along(const Array& values, std::int64_t axis, std::size_t rank) {
  Shape shape = Dims::filled(rank, 1);
  shape[resolve_axis(axis, rank)] = values.size();
  return reshape(values, shape);
}

}  // namespace graft::onnx::detail
