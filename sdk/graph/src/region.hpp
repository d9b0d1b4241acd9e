#pragma once

#include <unordered_map>

#include "node.hpp"

namespace graft::detail {

/// The part of a graph between some sources and some outputs: all that the outputs depend on and
/// that depends on a source. Nothing behind a source is looked at, nor anything older than them
/// all.
class Region {
 public:
  Region(std::span<const Array> outputs, std::span<const Array> sources);

  /// The sources as they were given, then the rest, each after its inputs.
  const Arrays& members() const { return members_; }
  std::size_t size() const { return members_.size(); }
  const Array& operator[](std::size_t member) const { return members_[member]; }

  /// The array's position among the members, if it is one.
  std::optional<std::size_t> find(const Array& array) const;

  /// Whether any input of the member is one that `flags` marks.
  bool reads_any(std::size_t member, const std::vector<bool>& flags) const;
  /// Marks the member's inputs.
  void mark_inputs(std::size_t member, std::vector<bool>& flags) const;
  /// The arrays, with `values[i]` in the place of member i.
  Arrays replaced(std::span<const Array> arrays, const Arrays& values) const;

  /// The members that are results of a compound one.
  const Arrays& results_of(const Array& whole) const { return results_.at(&whole.node()); }

 private:
  void add_if_reached(const Array& array);

  Arrays members_;
  NodeMap<std::size_t> positions_;
  std::unordered_map<const Node*, Arrays> results_;
};

/// The outputs, computed from `to` where they were from `from`.
Arrays substituted(std::span<const Array> outputs, std::span<const Array> from, Arrays to);

}  // namespace graft::detail
