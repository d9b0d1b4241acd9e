// ONNX's messages as bytes, for tests that need a model, whether sound or not.
#pragma once

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

namespace graft::test::proto {

using Bytes = std::string;
using List = std::vector<Bytes>;
using Ints = std::vector<std::int64_t>;

enum Type : std::int64_t {
  kFloat = 1,
  kUint8 = 2,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kBFloat16 = 16,
  kFloat8 = 17
};

/// A field of text or a message. Joining fields makes a message.
inline Bytes field(std::uint32_t number, const Bytes& value) {
  Bytes bytes;
  protozero::pbf_writer(bytes).add_bytes(number, value);
  return bytes;
}

inline Bytes field(std::uint32_t number, std::int64_t value) {
  Bytes bytes;
  protozero::pbf_writer(bytes).add_int64(number, value);
  return bytes;
}

template <class T>
Bytes fields(std::uint32_t number, const std::vector<T>& values) {
  Bytes bytes;
  for (const T& value : values) {
    bytes += field(number, value);
  }
  return bytes;
}

template <class T>
Bytes raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A tensor with no data yet.
inline Bytes tensor_head(const Bytes& name, Type type, const Ints& shape) {
  return fields(1, shape) + field(2, type) + field(8, name);
}

inline Bytes floats(const Bytes& name, const Ints& shape, const std::vector<float>& values) {
  return tensor_head(name, kFloat, shape) + field(9, raw(values));
}

inline Bytes ints(const Bytes& name, const Ints& shape, const Ints& values) {
  return tensor_head(name, kInt64, shape) + fields(7, values);
}

inline Bytes external(const Bytes& name, const Ints& shape, const Bytes& location,
                      const Bytes& offset = "0") {
  const auto entry = [](const Bytes& key, const Bytes& value) {
    return field(13, field(1, key) + field(2, value));
  };
  return tensor_head(name, kFloat, shape) + entry("location", location) + entry("offset", offset) +
         field(14, 1);
}

/// An input or output. Each axis is a number or a name.
inline Bytes port(const Bytes& name, const List& axes, Type type = kFloat) {
  Bytes shape;
  for (const Bytes& axis : axes) {
    shape += field(1, axis[0] <= '9' ? field(1, std::stoll(axis)) : field(2, axis));
  }
  return field(1, name) + field(2, field(1, field(1, type) + field(2, shape)));
}

inline Bytes ints_attribute(const Bytes& name, const Ints& values) {
  return field(1, name) + fields(8, values);
}
inline Bytes text_attribute(const Bytes& name, const Bytes& text) {
  return field(1, name) + field(4, text);
}
inline Bytes graph_attribute(const Bytes& name, const Bytes& body) {
  return field(1, name) + field(6, body);
}

inline Bytes node(const Bytes& type, const List& inputs, const List& outputs,
                  const List& attributes = {}) {
  return fields(1, inputs) + fields(2, outputs) + field(4, type) + fields(5, attributes);
}

inline Bytes graph(const List& inputs, const List& outputs, const List& nodes,
                   const List& stored = {}) {
  return fields(1, nodes) + fields(5, stored) + fields(11, inputs) + fields(12, outputs);
}

inline Bytes model(const Bytes& body, std::int64_t opset = 20) {
  return field(1, 9) + field(7, body) + field(8, field(2, opset));
}

/// Numbers from -scale to scale that look random.
inline std::vector<float> spread(std::int64_t count, float scale = 1) {
  std::vector<float> values;
  for (std::int64_t i = 1; i <= count; ++i) {
    values.push_back(scale * (static_cast<float>(i * i * 7919 % 2003) / 1001 - 1));
  }
  return values;
}

/// From "x" [batch, width] through two dense layers to "y" [batch, 4].
inline Bytes perceptron(std::int64_t width, const Bytes& input = "x",
                        const Bytes& first_node = "first") {
  return model(graph(
      {port(input, {"batch", std::to_string(width)})}, {port("y", {"batch", "4"})},
      {node("Gemm", {input, "w1", "b1"}, {"h"}) + field(3, first_node),
       node("Sigmoid", {"h"}, {"s"}), node("MatMul", {"s", "w2"}, {"y"}) + field(3, "second")},
      {floats("w1", {width, width}, spread(width * width, 0.2F)),
       floats("b1", {width}, spread(width)), floats("w2", {width, 4}, spread(width * 4))}));
}

}  // namespace graft::test::proto
