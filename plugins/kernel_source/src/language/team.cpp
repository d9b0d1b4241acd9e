#include "language/team.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

// Items whose accesses a GPU merges into one transaction.
constexpr std::int64_t kWarp = 32;
// With fewer terms than this to each member, combining costs more than reading.
constexpr std::int64_t kLeastTerms = 8;
// A member's sum is sequential, so this bounds its rounding error. Longer rows are cut.
constexpr std::int64_t kMostTerms = 128;
// The terms of each member in a cut row: few enough that a million give a hundred groups.
constexpr std::int64_t kPartTerms = 32;
// This many rows fill a GPU with one item each.
constexpr std::int64_t kPlentyOfRows = 16384;

// Every loop with a barrier runs at least once, which spares PoCL from copying the code after it.
constexpr std::string_view kAcrossTeam = R"({
  BARRIER;
  partials[LOCAL_ID] = total;
  int span = team_size;
  do {
    span /= 2;
    BARRIER;
    if (member < span) partials[LOCAL_ID] = combine(partials[LOCAL_ID], partials[PEER(span)]);
  } while (span > 1);
  BARRIER;
  total = partials[PEER(-member)];
})";

constexpr std::string_view kFindTeam = R"(
  SHARED Total partials[GROUP_SIZE];
  const int member = (LOCAL_ID >> member_shift) & (team_size - 1);
  const Index part = QUOTIENT((Index)GROUP_ID, groups_in_part);
  const Index row = ((Index)GROUP_ID - part * groups_in_part) * teams_in_group +
                    ((LOCAL_ID >> team_shift) & (teams_in_group - 1));
  const bool has_row = row < row_count;
  const Index first = part * part_length;
  const Index part_end = lesser(first + part_length, row_length);
  const Index end = has_row ? part_end : first;
)";

std::int64_t power_of_two_from(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

int log2_of(std::int64_t power) { return std::countr_zero(static_cast<std::uint64_t>(power)); }

graft_immediate identity_of(Reduction reduction, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto either = [&](double real, std::int64_t integer) {
    return is_float(dtype) ? graft_immediate{.real = real} : graft_immediate{.integer = integer};
  };
  // Adding minus zero changes nothing, not even a zero's sign.
  if (reduction == Reduction::sum) return either(-0.0, 0);
  if (reduction == Reduction::product) return either(1, 1);
  const bool seeks_least = reduction == Reduction::min || reduction == Reduction::argmin;
  return seeks_least ? either(kInfinity, highest_integer(dtype))
                     : either(-kInfinity, lowest_integer(dtype));
}

Opcode opcode_of(Reduction reduction) {
  if (reduction == Reduction::sum) return Opcode::add;
  if (reduction == Reduction::product) return Opcode::multiply;
  return reduction == Reduction::min ? Opcode::minimum : Opcode::maximum;
}

}  // namespace

Teams::Teams(const Target& target, const Space& rows, const Space& terms, const std::string& lead)
    : group_size_(target.group_size),
      rows_(rows.size()),
      length_(terms.size()),
      part_length_(length_),
      adjacent_(rows_ == 1 || terms.axes[0].distance(lead) < rows.axes[0].distance(lead)),
      size_(power_of_two_from(divided_up(length_, kLeastTerms))) {
  if (adjacent_) {
    size_ = std::clamp(size_, std::min(kWarp, power_of_two_from(length_)), group_size_);
  } else if (rows_ >= kPlentyOfRows && length_ <= kMostTerms) {
    size_ = 1;
  } else {
    size_ = std::min(size_, group_size_ / std::min(kWarp, power_of_two_from(rows_)));
  }
}

Teams& Teams::cut_long_rows() {
  if (length_ > size_ * kMostTerms) part_length_ = size_ * kPartTerms;
  return *this;
}

void Teams::launch(KernelWriter& writer, std::string_view body) const {
  const std::int64_t teams_in_group = group_size_ / size_;
  const std::int64_t groups_in_part = divided_up(rows_, teams_in_group);
  writer.number("row_count", rows_);
  writer.line({parts(), {{"part", rows_}}}, {"part"});
  writer.number("row_length", length_);
  writer.number("part_length", part_length_);
  writer.number("team_size", size_);
  writer.number("teams_in_group", teams_in_group);
  writer.number("member_shift", adjacent_ ? 0 : log2_of(teams_in_group));
  writer.number("team_shift", adjacent_ ? log2_of(size_) : 0);
  writer.divisor("groups_in_part", groups_in_part);
  writer.define("FOR_EACH_TERM(i)", "for (Index i = first + member; i < end; i += team_size)");
  writer.define("PEER(distance)", "(LOCAL_ID + (distance) * (1 << member_shift))");
  writer.define("ACROSS_TEAM(total, combine)", kAcrossTeam);
  writer.launch(fmt::format("{}{}", kFindTeam, body), groups_in_part * parts());
}

void write_reduction(KernelWriter& writer, Reduction reduction, DType dtype) {
  writer.declare(fmt::format("typedef {} Value;\n", type_of(dtype)));
  writer.constant("identity", dtype, identity_of(reduction, dtype));
  if (gives_position(reduction)) return;
  writer.declare(fmt::format("DEVICE Value combine_values(Value a, Value b) {{ return {}; }}\n",
                             operation_text(opcode_of(reduction), dtype, "a", "b")));
}

}  // namespace graft::kernel_source
