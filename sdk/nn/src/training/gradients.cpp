#include "training/gradients.hpp"

#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/views.hpp>

namespace graft::nn::detail {

std::vector<Array> summed_over_processes(std::vector<Array> arrays) {
  std::map<DType, std::vector<Array*>> by_dtype;
  for (Array& array : arrays) {
    by_dtype[array.dtype()].push_back(&array);
  }
  for (const auto& [dtype, members] : by_dtype) {
    std::vector<Array> flat;
    flat.reserve(members.size());
    for (const Array* member : members) {
      flat.push_back(reshape(*member, {member->size()}));
    }
    const Array total = all_reduce(concatenate(flat));
    std::int64_t start = 0;
    for (Array* member : members) {
      const std::int64_t stop = start + member->size();
      *member = reshape(slice(total, 0, {start, stop}), member->shape());
      start = stop;
    }
  }
  return arrays;
}

std::vector<Array> clipped(std::vector<Array> gradients, const TrainerOptions& options) {
  if (options.clip_value > 0) {
    for (Array& gradient : gradients) {
      gradient = clip(gradient, -options.clip_value, options.clip_value);
    }
  }
  if (options.clip_norm == 0 || gradients.empty()) return gradients;

  // A norm of norms, since the squares of gradients that explode may overflow.
  std::vector<Array> norms;
  norms.reserve(gradients.size());
  for (const Array& gradient : gradients) {
    norms.push_back(cast(norm(gradient), gradients[0].dtype()));
  }
  const Array scale = minimum(options.clip_norm / (norm(stack(norms)) + 1e-6), 1);
  for (Array& gradient : gradients) {
    gradient = gradient * cast(scale, gradient.dtype());
  }
  return gradients;
}

}  // namespace graft::nn::detail
