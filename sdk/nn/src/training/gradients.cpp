#include "training/gradients.hpp"

#include <cmath>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/products.hpp>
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

Array all_finite(std::span<const Array> arrays) {
  Array finite = ones({}, DType::boolean);
  for (const Array& array : arrays) {
    if (is_float(array.dtype())) finite = finite & (magnitude_bound(array) < HUGE_VAL);
  }
  return finite;
}

// A dense layer's gradient is a product that goes straight into the update. Storing it, to look at
// it first, would be much of a small step's time.
Array are_usable(std::vector<Array> gradients, const TrainerOptions& options) {
  for (Array& gradient : gradients) {
    if (options.clip_norm > 0) {
      gradient = norm(gradient);  // Clipping needs it anyway.
    } else if (options.clip_value == 0) {
      gradient = square(magnitude_bound(gradient));
    }
  }
  return all_finite(gradients);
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
