#pragma once

#include <graft/plugin.hpp>
#include <tuple>

#include "arithmetic.hpp"

namespace graft::reference {

/// Offers capability `C` for every float dtype and all strides, in place too, given a function that
/// knows only row-major float64 arrays. The function gets the problem, then a copy of each operand;
/// one that is overwritten starts as zeros. Results are rounded once, on their way back.
template <class C, auto Compute>
class InFloat64 : public plugin::Implements<C> {
 public:
  explicit InFloat64(const Problem<C>& problem) : problem_(problem) {}

  std::size_t workspace_bytes() const {
    std::size_t count = 0;
    for (const Operand& operand : problem_.operands) {
      count += operand.size();
    }
    return count * sizeof(double);
  }

  void run(const plugin::Call& call) const {
    std::array<double*, C::roles.size()> copies{};
    auto* unused = plugin::address_of<double>(call.workspace);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      copies[i] = unused;
      unused += problem_.operands[i].size();
      copy_in(problem_.operands[i], call.data<const void>(i), copies[i]);
    }
    std::apply([&](auto*... arrays) { Compute(problem_, arrays...); }, copies);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      copy_out(problem_.operands[i], copies[i], call.data<void>(i));
    }
  }

 private:
  static void copy_in(const Operand& operand, const void* data, double* copy) {
    const bool is_read = operand.access != Access::overwrite;
    for_each_offset(operand, [&](std::int64_t offset) {
      *copy++ = is_read ? load(operand.dtype, data, offset).real : 0;
    });
  }

  static void copy_out(const Operand& operand, const double* copy, void* data) {
    if (!operand.is_written()) return;
    for_each_offset(operand, [&](std::int64_t offset) {
      store(operand.dtype, data, offset, {.real = *copy++});
    });
  }

  Problem<C> problem_;
};

}  // namespace graft::reference
