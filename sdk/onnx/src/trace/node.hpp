// What an operator's mapping sees: one node, with its inputs as arrays. Whatever is missing or of
// the wrong kind throws ShapeError, to which the tracer adds the node's name.
#pragma once

#include <graft/capabilities/capability.hpp>
#include <graft/graph.hpp>

#include "trace/tracer.hpp"

namespace graft::onnx::detail {

using Integers = std::vector<std::int64_t>;

class Node {
 public:
  Node(Tracer& owner, const NodeRecord& record) : tracer(owner), record_(record) {}

  std::int64_t opset() const { return record_.opset; }
  std::size_t output_count() const { return record_.outputs.size(); }
  bool wants(std::size_t output) const;

  // Inputs.
  bool has(std::size_t input) const;
  const Array& operator[](std::size_t input) const;
  /// Holds nothing if it is omitted.
  Array optional(std::size_t input) const { return has(input) ? (*this)[input] : Array(); }
  const Sequence& sequence(std::size_t input) const;
  std::vector<Array> arrays() const;
  Values values() const;
  /// The node that gives an input, if it is of this type and nothing else reads that value.
  std::optional<Node> producer(std::size_t input, std::string_view type) const;

  // Inputs whose values are needed now, since they decide a shape.
  Integers known_integers(std::size_t input) const;
  std::int64_t known_integer(std::size_t input) const;
  std::vector<double> known_reals(std::size_t input) const;
  /// Any array, evaluated now.
  Array value_of(const Array& x) const { return tracer.value_of(x, record_); }
  /// The input's value if it is one constant float, without asking for any that is not at hand.
  std::optional<double> constant(std::size_t input) const;

  // Attributes.
  bool has_attribute(std::string_view name) const { return find(name) != nullptr; }
  /// Required unless there is a fallback. It is `moderate`.
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  double real(std::string_view name, double fallback) const;
  std::string text(std::string_view name, std::optional<std::string> fallback = {}) const;
  /// So many moderate numbers, each `fallback` if it is absent.
  Integers integers(std::string_view name, std::size_t count, std::int64_t fallback) const;
  DType dtype(std::string_view name, std::optional<DType> fallback = {}) const;
  const Array& tensor(std::string_view name) const;
  const Graph& graph(std::string_view name) const;
  /// Empty if it is absent.
  const Attribute& attribute(std::string_view name) const;

  /// A list that is an attribute in older opsets and an input in newer ones, if it is either.
  std::optional<Integers> listed(std::string_view name, std::size_t input) const;

  Tracer& tracer;

 private:
  const Value& value(std::size_t input) const;
  const Attribute* find(std::string_view name) const;

  const NodeRecord& record_;
};

/// The number, if it is at most 2^30 either way. It can then multiply any extent.
std::int64_t moderate(std::int64_t number);

/// Halves as float32, and anything else as it is.
inline Array widened(const Array& x) { return is_half(x.dtype()) ? cast(x, DType::f32) : x; }

/// The values rounded to the dtype, as a value holds them.
inline Array converted(const Array& x, DType dtype) { return widened(cast(x, dtype)); }

/// Data of one element as a literal of any shape, which fuses into kernels and needs no memory.
Array as_literal(const Array& data, const Shape& shape);

/// An array of rank 1.
inline Array array_of(std::span<const std::int64_t> values) {
  return Array::from({std::ssize(values)}, values);
}

/// The product of the extents from axis `first` up to, but not including, `last`.
inline std::int64_t size_between(const Array& x, std::size_t first, std::size_t last = kMaxRank) {
  last = std::min(last, x.rank());
  return element_count(x.shape().subrange(std::min(first, last), last));
}

/// The axes from `first` on.
inline Axes axes_from(const Array& x, std::size_t first) {
  return Dims::iota(x.rank()).subrange(std::min(first, x.rank()), x.rank());
}

/// The elements along one axis of so many, to broadcast over the others.
Array along(const Array& values, std::int64_t axis, std::size_t rank);

}  // namespace graft::onnx::detail
