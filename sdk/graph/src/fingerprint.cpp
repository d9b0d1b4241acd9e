#include "fingerprint.hpp"

#include "program_cache.hpp"

namespace graft::detail {

std::string fingerprint_of(std::span<const Array> order, std::span<const Array> results) {
  NodeMap<std::uint32_t> numbers;
  std::string key;
  constexpr std::size_t kUsualNodeBytes = 56;
  key.reserve(order.size() * kUsualNodeBytes);
  const auto append_numbers = [&](std::span<const Array> arrays) {
    append_bytes(key, arrays.size());
    for (const Array& array : arrays) {
      append_bytes(key, numbers.at(array));
    }
  };
  for (std::uint32_t number = 0; const Array& array : order) {
    const Node& node = array.node();
    numbers.insert(array, number++);
    if (array.is_evaluated()) {
      append_parameter(key += '=', array.tensor());
      continue;
    }
    const std::string attributes =
        operation_of<Placeholder>(array) ? "" : node.operation->attributes();
    append_bytes(key.append(node.operation->name()) += '(', attributes.size());
    append_bytes(key += attributes, node.dtype);
    append_dims(key, node.shape);
    append_numbers(node.inputs);
  }
  append_numbers(results);
  return key;
}

}  // namespace graft::detail
