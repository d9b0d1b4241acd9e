#include <fmt/core.h>

#include <graft/capabilities/sorting.hpp>

#include "generators.hpp"

namespace graft::check {
namespace {

struct Sorting {
  std::string label;
  Shape shape;
  std::int64_t axis, count;
  Values values;
  unsigned coverage = kDense;
};

std::vector<Sorting> sortings_for(DType dtype) {
  const Values edges = Values::edges();
  const Values wide = Values::wide();
  const Values ties = is_float(dtype) ? Values::among({-1, -0.0, 0, 2, kInfinity, kNan, -kNan})
                                      : Values::whole(0, 3);
  const unsigned usual = dtype == DType::f32 || dtype == DType::i64 ? kEverything : kDense;
  std::vector<Sorting> all{{"whole", {3, 67}, -1, 67, edges, usual},
                           {"middle", {3, 37, 5}, 1, 4, wide, usual},
                           {"short", {9, 7}, 1, 7, wide},
                           {"ties", {3, 301}, 1, 301, ties},
                           {"short_ties", {3, 15}, 1, 15, ties},
                           {"few_of_ties", {3, 301}, 1, 70, ties},
                           {"few_of_edges", {3, 301}, 1, 2, edges},
                           {"all_alike", {301}, 0, 5, Values::among({3})}};
  if (dtype != DType::f32) return all;
  all.insert(all.end(), {{"one", {1}, 0, 1, wide},
                         {"few_of_many", {20011}, 0, 50, wide},
                         {"most", {2, 1009}, 1, 700, wide},
                         {"many_rows", {211, 301}, 1, 5, wide, kDense | kThreads},
                         {"eight_axes", {2, 1, 3, 2, 1, 2, 3, 2}, -2, 2, wide, kDense | kViews}});
  for (const std::int64_t length : tail_lengths()) {
    all.push_back({"rows_of_" + std::to_string(length), {3, length}, 1, (length + 3) / 4, wide});
  }
  return all;
}

}  // namespace

void add_sorting_trials(Trials& trials) {
  for (const DType dtype : kComputed) {
    if (dtype == DType::boolean) continue;
    for (const Sorting& sorting : sortings_for(dtype)) {
      Shape first = sorting.shape;
      first[resolve_axis(sorting.axis, first.size())] = sorting.count;
      for (const bool descending : {false, true}) {
        const std::string_view order = descending ? "descending" : "ascending";
        trials.add<Argsort>({sorting.axis, descending ? 1U : 0U},
                            {label_of(dtype, fmt::format("{}_{}", sorting.label, order)),
                             {{dtype, sorting.shape, sorting.values}, {DType::i64, first}},
                             {},
                             sorting.coverage,
                             fmt::format("axis {}, {}", sorting.axis, order)});
      }
    }
  }
}

}  // namespace graft::check
