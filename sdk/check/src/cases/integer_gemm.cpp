#include <graft/capabilities/integer_gemm.hpp>

#include "generators.hpp"

namespace graft::check {

void add_integer_gemm_trials(Trials& trials) {
  const auto add = [&](const std::string& name, const Shape& mkn, unsigned coverage,
                       const Values& a = Values::whole(0, 255),
                       const Values& b = Values::whole(-128, 127)) {
    trials.add<IntegerGemm>({}, {label_of(DType::u8, name + label_of(mkn)),
                                 {{DType::u8, {mkn[0], mkn[1]}, a},
                                  {DType::i8, {mkn[1], mkn[2]}, b},
                                  {DType::i32, {mkn[0], mkn[2]}}},
                                 {},
                                 coverage});
  };
  add("", {13, 17, 19}, kEverything);
  add("", {67, 130, 131}, kEverything);
  add("", {1, 300, 1100}, kDense | kLayouts);
  add("", {1201, 259, 5}, kDense | kLayouts);
  for (const std::int64_t length : tail_lengths()) {
    add("", {length % 8 + 1, length, length}, kDense);
  }
  // Some instructions saturate a pair of products in 16 bits, and others the whole sum.
  add("extremes_", {7, 64, 33}, kDense, Values::among({255}), Values::among({-128, 127}));
  add("wrapping_", {2, 70001, 3}, kDense, Values::among({255}), Values::among({-128}));
}

}  // namespace graft::check
