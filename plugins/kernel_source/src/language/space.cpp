#include "language/space.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

namespace graft::kernel_source {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  const auto lines_up = [&](const Steps::value_type& entry) {
    return outer.step(entry.first) == inner.step(entry.first) * inner.extent;
  };
  return std::ranges::all_of(inner.steps, lines_up) && std::ranges::all_of(outer.steps, lines_up);
}

}  // namespace

std::int64_t Axis::step(const std::string& stream) const {
  const auto found = steps.find(stream);
  return found == steps.end() ? 0 : found->second;
}

std::int64_t Axis::distance(const std::string& stream) const {
  return step(stream) == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(step(stream));
}

Space Space::of(const Shape& shape, const Streams& streams) {
  Space space;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    Axis& axis = space.axes.emplace_back(Axis{shape[i]});
    for (const auto& [name, strides] : streams) {
      axis.steps[name] = shape[i] == 1 ? 0 : strides[i];
    }
  }
  return space;
}

std::int64_t Space::size() const {
  std::int64_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.extent;
  }
  return count;
}

Axis Space::extract(std::size_t axis) {
  Axis taken = std::move(axes[axis]);
  axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(axis));
  return taken;
}

Space Space::arranged_for(const std::string& lead) const {
  std::multimap<std::int64_t, const Axis*> sorted;
  for (const Axis& axis : std::views::reverse(axes)) {
    if (axis.extent != 1) sorted.emplace(axis.distance(lead), &axis);
  }
  Space space{.origin = origin};
  for (const auto& [distance, axis] : sorted) {
    if (!space.axes.empty() && continues(space.axes.back(), *axis)) {
      space.axes.back().extent *= axis->extent;
    } else {
      space.axes.push_back(*axis);
    }
  }
  if (space.axes.empty()) space.axes.emplace_back();
  return space;
}

Space operator*(Space a, const Space& b) {
  a.axes.insert(a.axes.end(), b.axes.begin(), b.axes.end());
  for (const auto& [stream, start] : b.origin) {
    a.origin[stream] += start;
  }
  return a;
}

std::vector<std::string> names_of(const Streams& streams) {
  std::vector<std::string> names;
  for (const auto& [name, strides] : streams) {
    names.push_back(name);
  }
  return names;
}

}  // namespace graft::kernel_source
