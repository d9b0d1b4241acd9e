#include "region.hpp"

#include <algorithm>
#include <limits>

#include "control/compound.hpp"

namespace graft::detail {

Region::Region(std::span<const Array> outputs, std::span<const Array> sources)
    : members_(sources.begin(), sources.end()) {
  std::uint64_t oldest = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    positions_.insert(sources[i], i);
    oldest = std::min(oldest, sources[i].node().serial);
  }
  const auto is_left_out = [&](const Array& array) {
    return array.node().serial < oldest || positions_.find(array) != nullptr;
  };
  const Arrays order = in_dependency_order(outputs, std::cref(is_left_out));
  members_.reserve(sources.size() + order.size());
  for (const Array& array : order) {
    add_if_reached(array);
  }
}

void Region::add_if_reached(const Array& array) {
  const Arrays& inputs = array.node().inputs;
  const auto is_member = [&](const Array& input) { return positions_.find(input) != nullptr; };
  if (std::ranges::none_of(inputs, is_member)) return;
  positions_.insert(array, members_.size());
  members_.push_back(array);
  if (is_result(array)) results_[&inputs[0].node()].push_back(array);
}

std::optional<std::size_t> Region::find(const Array& array) const {
  const std::size_t* position = positions_.find(array);
  return position ? std::optional(*position) : std::nullopt;
}

bool Region::reads_any(std::size_t member, const std::vector<bool>& flags) const {
  return std::ranges::any_of(members_[member].node().inputs, [&](const Array& input) {
    const std::optional<std::size_t> position = find(input);
    return position && flags[*position];
  });
}

void Region::mark_inputs(std::size_t member, std::vector<bool>& flags) const {
  for (const Array& input : members_[member].node().inputs) {
    if (const std::optional<std::size_t> position = find(input)) flags[*position] = true;
  }
}

Arrays Region::replaced(std::span<const Array> arrays, const Arrays& values) const {
  Arrays replacements;
  replacements.reserve(arrays.size());
  for (const Array& array : arrays) {
    const std::optional<std::size_t> position = find(array);
    replacements.push_back(position ? values[*position] : array);
  }
  return replacements;
}

Arrays substituted(std::span<const Array> outputs, std::span<const Array> from, Arrays to) {
  const Region region(outputs, from);
  to.reserve(region.size());
  for (const Array& member : std::span(region.members()).subspan(from.size())) {
    to.push_back(with_inputs(member, region.replaced(member.node().inputs, to)));
  }
  return region.replaced(outputs, to);
}

}  // namespace graft::detail
