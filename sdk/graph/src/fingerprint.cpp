#include "fingerprint.hpp"

#include "program_cache.hpp"

namespace graft::detail {

std::string fingerprint_of(std::span<const Array> order, std::span<const Array> results) {
  NodeMap<std::uint32_t> numbers(order.size());
  std::string key;
  constexpr std::size_t kUsualNodeBytes = 56;
  key.reserve(order.size() * kUsualNodeBytes);
  const auto append_numbers = [&](std::span<const Array> arrays) {
    append_bytes(key, static_cast<std::uint32_t>(arrays.size()));
    for (const Array& array : arrays) {
      append_bytes(key, numbers.at(array));
    }
  };
  const Operation* spelled = nullptr;
  std::string spelling;
  for (std::uint32_t number = 0; const Array& array : order) {
    const Node& node = array.node();
    numbers.insert(array, number++);
    if (array.is_evaluated()) {
      append_parameter(key += '=', array.tensor());
      continue;
    }
    // Long graphs repeat one operation, whose name and attributes are slow to ask for.
    if (node.operation.get() != spelled) {
      spelled = node.operation.get();
      const std::string attributes = spelled->as<Placeholder>() ? "" : spelled->attributes();
      append_bytes(spelling = spelled->name() + '(', attributes.size());
      spelling += attributes;
    }
    append_bytes(key += spelling, node.dtype);
    append_dims(key, node.shape);
    append_numbers(node.inputs);
  }
  append_numbers(results);
  return key;
}

}  // namespace graft::detail
