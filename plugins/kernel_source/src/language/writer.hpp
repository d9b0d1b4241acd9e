#pragma once

#include <graft/abi/params/map.h>

#include "language/planner.hpp"
#include "language/space.hpp"

namespace graft::kernel_source {

/// Writes one kernel, and adds its launch to a plan. Each call below gives the body a name to use.
/// Numbers go into the launch's arguments and never into its source.
///
/// The body also has the signed type `Index`, of 32 bits if all the numbers allow, and `ITEM`,
/// `lesser(a, b)`, `greater(a, b)` and `is_below(a, limit)`, which is false for a negative a.
class KernelWriter {
 public:
  KernelWriter(Planner& planner, std::string entry);

  /// A pointer to the view's first element.
  void reads(const std::string& name, const View& view) { add_buffer(name, view, "const "); }
  void writes(const std::string& name, const View& view) { add_buffer(name, view, ""); }

  /// An Index.
  void number(const std::string& name, std::int64_t value);
  /// An Index that is also good for `QUOTIENT(dividend, name)`, where the dividend is not negative.
  void divisor(const std::string& name, std::int64_t value);
  /// A value of any dtype but a half.
  void constant(const std::string& name, DType dtype, graft_immediate value);

  /// For a walk named "Row": `Row_count`, the struct `Row` with an Index for each stream, and
  /// `AT(Row, n)`, which gives it for point n of an arranged space.
  void walk(const std::string& name, const Space& space, const std::vector<std::string>& streams);

  /// For a stream named "x": `x_step`, its step along one axis that the body loops over itself.
  void line(const Axis& axis, const std::vector<std::string>& streams);

  /// The arithmetic's type `Real`, with `WIDEN(element)`, `NARROW(real)` and `DIVIDE(a, b)`.
  void computes_on(DType dtype);

  /// A macro, whose text may span lines.
  void define(std::string_view name, std::string_view text);
  /// Types and functions.
  void declare(std::string_view text) { declarations_ += text; }

  /// Launches the body on this many groups.
  void launch(std::string_view body, std::int64_t groups);
  /// Launches an item for each point of an arranged space. The body has the point as `at`.
  void launch_each(const Space& space, const std::vector<std::string>& streams,
                   std::string_view body);

 private:
  void add_buffer(const std::string& name, const View& view, std::string_view qualifier);
  void add_table(const std::string& name, const std::vector<std::int64_t>& values);
  std::vector<std::byte> arguments(bool wide) const;

  Planner& planner_;
  std::string entry_;
  std::string declarations_, parameters_, locals_;
  std::string constant_fields_, table_fields_;
  std::vector<std::byte> constants_;
  std::vector<std::int64_t> table_;
  std::vector<Location> buffers_;
  double largest_ = 0;  ///< Of the numbers and the streams.
};

}  // namespace graft::kernel_source
