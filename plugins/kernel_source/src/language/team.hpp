// How a group shares out rows that are reduced or scanned. A team of items takes each row, or each
// part of a long one. The split depends on the problem alone, so results repeat to the bit.
#pragma once

#include <graft/capabilities/reduce.hpp>

#include "language/writer.hpp"

namespace graft::kernel_source {

class Teams {
 public:
  /// Both spaces are arranged for `lead`, whose accesses are the ones to coalesce.
  Teams(const Target& target, const Space& rows, const Space& terms, const std::string& lead);

  /// Cuts long rows into parts, each for a team of its own.
  Teams& cut_long_rows();
  std::int64_t parts() const { return divided_up(length_, part_length_); }

  /// Launches a body that has the type `Total`, and:
  ///
  ///     row, has_row, part, member, team_size
  ///     part_step                     what a part adds in a dense array [parts, rows]
  ///     first, part_end, end          the part's terms; `end` is `first` for a team with no row
  ///     FOR_EACH_TERM(i)              a loop over this member's share of them
  ///     partials, PEER(distance)      a Total for each item, and the place of another member's
  ///     ACROSS_TEAM(total, combine)   leaves every member with the team's total
  void launch(KernelWriter& writer, std::string_view body) const;

 private:
  std::int64_t group_size_, rows_, length_, part_length_;
  bool adjacent_;  ///< Whether members are neighbours, or else the teams of neighbouring rows are.
  std::int64_t size_;
};

/// Gives a kernel the type `Value`, the reduction's `identity` and, unless it seeks a position,
/// `combine_values(a, b)`.
void write_reduction(KernelWriter& writer, Reduction reduction, DType dtype);

}  // namespace graft::kernel_source
