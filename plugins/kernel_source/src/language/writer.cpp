#include "language/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "language/arithmetic.hpp"

namespace graft::kernel_source {
namespace {

// GPUs emulate 64-bit integers. Below this, a sum of three numbers and a tile still fits in 32.
constexpr double kNarrowLimit = 0x1p29;
// A divisor is its value, and the multiplier and shift that stand in for a 32-bit division.
constexpr std::size_t kDivisorEntries = 3;

constexpr std::string_view kNarrowIndex = R"(
typedef i32 Index;
DEVICE bool is_below(Index a, Index limit) { return (u32)a < (u32)limit; }
DEVICE Index quotient(Index dividend, GLOBAL const Index* divisor) {
  return (high_product((u32)dividend, (u32)divisor[1]) + (u32)dividend) >> divisor[2];
}
)";

constexpr std::string_view kWideIndex = R"(
typedef i64 Index;
DEVICE bool is_below(Index a, Index limit) { return (u64)a < (u64)limit; }
DEVICE Index quotient(Index dividend, GLOBAL const Index* divisor) { return dividend / divisor[0]; }
)";

constexpr std::string_view kPrelude = R"(
#define ITEM ((Index)GROUP_ID * GROUP_SIZE + LOCAL_ID)
#define QUOTIENT(dividend, name) quotient(dividend, arguments->name##_divisor)
#define AT(name, point) name##_at(arguments->name##_walk, point)
DEVICE Index lesser(Index a, Index b) { return a < b ? a : b; }
DEVICE Index greater(Index a, Index b) { return a < b ? b : a; }
DEVICE f32 widen_bf16(u16 bits) { return f32_of_bits((u32)bits << 16); }
DEVICE u16 narrow_bf16(f32 x) {
  const u32 bits = bits_of_f32(x);
  return (u16)((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
)";

// The table holds the rank and the origin, then for each axis a divisor and the steps. The last
// axis needs no division, and most walks have no other.
constexpr std::string_view kWalk = R"(
typedef struct {{{fields} }} {name};
DEVICE {name} {name}_at(GLOBAL const Index* table, Index rest) {{
  {name} at;
{start}  GLOBAL const Index* axis = table + 1 + {streams};
  for (Index left = table[0]; left > 1; --left, axis += {axis_entries}) {{
    const Index outer = quotient(rest, axis);
    const Index along = rest - outer * axis[0];
    rest = outer;
{advance}  }}
  const Index along = rest;
{advance}  return at;
}}
)";

std::vector<std::int64_t> divisor_entries(std::int64_t divisor) {
  if (static_cast<double>(divisor) > kNarrowLimit) return {divisor, 0, 0};
  // Granlund and Montgomery's division by an invariant integer.
  const int shift = std::bit_width(static_cast<std::uint64_t>(divisor - 1));
  return {divisor, (((std::int64_t{1} << shift) - divisor) << 32) / divisor + 1, shift};
}

double reach_of(const Axis& axis, const std::string& stream) {
  return std::abs(static_cast<double>(axis.step(stream))) * static_cast<double>(axis.extent - 1);
}

/// Appends a field as a C struct would hold it.
template <class T>
void append(std::vector<std::byte>& bytes, T value) {
  bytes.resize((bytes.size() + sizeof(T) - 1) / sizeof(T) * sizeof(T));
  for (const std::byte byte : std::bit_cast<std::array<std::byte, sizeof(T)>>(value)) {
    bytes.push_back(byte);
  }
}

}  // namespace

KernelWriter::KernelWriter(Planner& planner, std::string entry)
    : planner_(planner), entry_(std::move(entry)) {}

void KernelWriter::add_buffer(const std::string& name, const View& view,
                              std::string_view qualifier) {
  parameters_ += fmt::format(",\n    GLOBAL {1}u8* {0}_memory, i64 {0}_offset", name, qualifier);
  locals_ += fmt::format("  GLOBAL {1}{2}* {0} = (GLOBAL {1}{2}*)({0}_memory + {0}_offset);\n",
                         name, qualifier, type_of(view.dtype));
  buffers_.push_back(view.location);
}

void KernelWriter::add_table(const std::string& name, const std::vector<std::int64_t>& values) {
  table_fields_ += fmt::format("  Index {}[{}];\n", name, values.size());
  table_.insert(table_.end(), values.begin(), values.end());
}

void KernelWriter::number(const std::string& name, std::int64_t value) {
  largest_ = std::max(largest_, std::abs(static_cast<double>(value)));
  add_table(name, {value});
  locals_ += fmt::format("  const Index {0} = arguments->{0}[0];\n", name);
}

void KernelWriter::divisor(const std::string& name, std::int64_t value) {
  number(name, value);
  add_table(name + "_divisor", divisor_entries(value));
}

void KernelWriter::constant(const std::string& name, DType dtype, graft_immediate value) {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) append(constants_, static_cast<T>(value.integer));
    if constexpr (std::is_floating_point_v<T>) append(constants_, static_cast<T>(value.real));
  });
  constant_fields_ += fmt::format("  {} {};\n", type_of(dtype), name);
  locals_ += fmt::format("  const {1} {0} = arguments->{0};\n", name, type_of(dtype));
}

void KernelWriter::walk(const std::string& name, const Space& space,
                        const std::vector<std::string>& streams) {
  const std::size_t axis_entries = kDivisorEntries + streams.size();
  std::vector<std::int64_t> table{std::ssize(space.axes)};
  std::string fields;
  std::string start;
  std::string advance;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    fields += fmt::format(" Index {};", streams[i]);
    start += fmt::format("  at.{} = table[{}];\n", streams[i], 1 + i);
    advance += fmt::format("    at.{} += along * axis[{}];\n", streams[i], kDivisorEntries + i);
    table.push_back(space.origin.contains(streams[i]) ? space.origin.at(streams[i]) : 0);
    double reach = std::abs(static_cast<double>(table.back()));
    for (const Axis& axis : space.axes) {
      reach += reach_of(axis, streams[i]);
    }
    largest_ = std::max(largest_, reach);
  }
  for (const Axis& axis : space.axes) {
    std::ranges::copy(divisor_entries(axis.extent), std::back_inserter(table));
    for (const std::string& stream : streams) {
      table.push_back(axis.step(stream));
    }
  }
  // Room for every rank, so that the source does not depend on it.
  if (space.axes.size() > kMaxRank) throw Error("a kernel's loops have too many axes");
  table.resize(1 + streams.size() + kMaxRank * axis_entries);
  add_table(name + "_walk", table);
  number(name + "_count", space.size());
  declare(fmt::format(kWalk, fmt::arg("name", name), fmt::arg("fields", fields),
                      fmt::arg("start", start), fmt::arg("advance", advance),
                      fmt::arg("streams", streams.size()), fmt::arg("axis_entries", axis_entries)));
}

void KernelWriter::line(const Axis& axis, const std::vector<std::string>& streams) {
  for (const std::string& stream : streams) {
    number(stream + "_step", axis.step(stream));
    largest_ = std::max(largest_, reach_of(axis, stream));
  }
}

void KernelWriter::computes_on(DType dtype) {
  const DType real = arithmetic_dtype(dtype);
  declare(fmt::format("typedef {} Real;\n", type_of(real)));
  define("WIDEN(x)", cast_text(dtype, real, "(x)"));
  define("NARROW(x)", cast_text(real, dtype, "(x)"));
  define("DIVIDE(a, b)", operation_text(Opcode::divide, real, "(a)", "(b)"));
}

void KernelWriter::define(std::string_view name, std::string_view text) {
  declarations_ += fmt::format("#define {} ", name);
  for (const char letter : text) {
    if (letter == '\n') declarations_ += " \\";
    declarations_ += letter;
  }
  declarations_ += "\n\n";
}

std::vector<std::byte> KernelWriter::arguments(bool wide) const {
  std::vector<std::byte> bytes = constants_;
  for (const std::int64_t value : table_) {
    if (wide) {
      append(bytes, value);
    } else {
      append(bytes, static_cast<std::uint32_t>(value));
    }
  }
  // The struct may end in padding, which a launch copies too.
  bytes.resize(divided_up(std::ssize(bytes), sizeof(double)) * sizeof(double));
  return bytes;
}

void KernelWriter::launch(std::string_view body, std::int64_t groups) {
  const Target& target = planner_.target;
  const bool wide = std::max(largest_, static_cast<double>(groups)) > kNarrowLimit;
  std::string source = fmt::format("#define GROUP_SIZE {}\n{}{}{}", target.group_size,
                                   target.dialect, wide ? kWideIndex : kNarrowIndex, kPrelude);
  source += fmt::format("typedef struct {{\n{}{}}} Arguments;\n{}", constant_fields_, table_fields_,
                        declarations_);
  source += fmt::format(
      "KERNEL {}(TAKES_ARGUMENTS{}) {{\n  GLOBAL const Arguments* arguments = ARGUMENTS;\n{}{}}}\n",
      entry_, parameters_, locals_, body);
  planner_.plan.launches.push_back({std::move(source), entry_, groups, arguments(wide), buffers_});
}

void KernelWriter::launch_each(const Space& space, const std::vector<std::string>& streams,
                               std::string_view body) {
  walk("Point", space, streams);
  launch(fmt::format("  if (ITEM >= Point_count) return;\n  const Point at = AT(Point, ITEM);\n{}",
                     body),
         divided_up(space.size(), planner_.target.group_size));
}

}  // namespace graft::kernel_source
