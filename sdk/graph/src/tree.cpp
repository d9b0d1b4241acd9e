#include <fmt/format.h>

#include <graft/graph/tree.hpp>

namespace graft::detail {
namespace {

thread_local int depth = 0;

}  // namespace

Tracing::Tracing() { ++depth; }
Tracing::~Tracing() { --depth; }
bool Tracing::is_active() { return depth > 0; }

void expect_same_structure(std::string_view name, const std::vector<std::int64_t>& first,
                           const std::vector<std::int64_t>& second) {
  if (first == second) return;
  throw ShapeError(fmt::format(
      "{}: two trees that must be alike differ in a vector's length or in a plain number; what "
      "changes must be an Array",
      name));
}

void expect_alike(std::string_view name, std::string_view what, std::string_view like,
                  std::span<const Array> given, std::span<const Array> wanted) {
  if (given.size() != wanted.size()) {
    throw ShapeError(fmt::format("{}: {} has {} arrays, and must have {} like {}", name, what,
                                 given.size(), wanted.size(), like));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].dtype() == wanted[i].dtype() && given[i].shape() == wanted[i].shape()) continue;
    throw ShapeError(fmt::format("{}: {}{} is {}, and must be {} like {}; cast or broadcast one",
                                 name, given.size() == 1 ? "" : fmt::format("array {} of ", i),
                                 what, to_string(given[i]), to_string(wanted[i]), like));
  }
}

std::int64_t common_extent(std::string_view name, std::span<const Array> arrays) {
  if (arrays.empty()) {
    throw ShapeError(fmt::format("{}: it needs an array to slice; pass arange(count)", name));
  }
  for (const Array& array : arrays) {
    if (array.rank() > 0 && array.extent(0) == arrays[0].extent(0)) continue;
    throw ShapeError(fmt::format(
        "{}: the arrays to slice need a first axis, of one extent; got {}{}. Capture what all "
        "slices share",
        name, &array == arrays.data() ? "" : to_string(arrays[0]) + " and ", to_string(array)));
  }
  return arrays[0].extent(0);
}

}  // namespace graft::detail
