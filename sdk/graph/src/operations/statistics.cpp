// Reductions that are made of simpler ones.
#include <graft/capabilities/blas.hpp>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

#include "operations/call.hpp"

namespace graft {
namespace {

Array as_float(const Array& x) { return is_float(x.dtype()) ? x : cast(x, DType::f64); }

/// The largest element, or `otherwise` if that is not finite. It only keeps a sum in range, so it
/// has no gradient.
Array finite_max(const Array& x, const Over& over, double otherwise) {
  if (x.size() == 0) return sum(x, over, true) + otherwise;
  const Array largest = stop_gradient(max(x, over, true));
  return where(isfinite(largest), largest, otherwise);
}

Array scaled_norm(const Array& x, const Over& over, bool keepdims) {
  const Array largest = finite_max(abs(x), over, 1);
  const Array scale = where(largest > 0, largest, 1);
  const Array squares = sum(square(x / scale), over, keepdims);
  // The inner `where` keeps the root's infinite slope at zero out of the gradient.
  return reshape(scale, squares.shape()) *
         where(squares == 0, 0, sqrt(where(squares == 0, 1, squares)));
}

bool reduces_all(const Over& over, bool keepdims) { return !over.axes && !keepdims; }

}  // namespace

template <>
struct detail::Rules<Nrm2> {
  static Array pull_back(NoParams /*params*/, const Array& y, const Array& dy,
                         std::size_t /*input*/) {
    return input_of(y, 0) / where(y == 0, 1, y) * dy;
  }
  static Array lower(NoParams /*params*/, Inputs inputs, const Shape& /*result*/) {
    return scaled_norm(inputs[0], {}, false);
  }
};

template <>
struct detail::Rules<Asum> {
  static Array lower(NoParams /*params*/, Inputs inputs, const Shape& /*result*/) {
    return sum(abs(inputs[0]));
  }
};

Array all(const Array& x, const Over& over, bool keepdims) { return ~any(x == 0, over, keepdims); }

Array any(const Array& x, const Over& over, bool keepdims) {
  const Array truths = cast(x, DType::boolean);
  return x.size() == 0 ? sum(truths, over, keepdims) > 0 : max(truths, over, keepdims);
}

Array var(const Array& x, const Over& over, bool keepdims, std::int64_t ddof) {
  if (ddof < 0) throw ShapeError("var: ddof cannot be negative, and is " + std::to_string(ddof));
  const Array values = as_float(x);
  const Array squares = sum(square(values - mean(values, over, true)), over, keepdims);
  const std::int64_t count = x.size() / std::max<std::int64_t>(squares.size(), 1);
  return squares / std::max<std::int64_t>(count - ddof, 0);
}

Array logsumexp(const Array& x, const Over& over, bool keepdims) {
  const Array values = as_float(x);
  const Array shift = finite_max(values, over, 0);
  const Array total = sum(exp(values - shift), over, keepdims);
  return log(total) + reshape(shift, total.shape());
}

Array norm(const Array& x, const Over& over, bool keepdims) {
  if (reduces_all(over, keepdims)) return detail::call<Nrm2>({}, {as_float(x)}, {});
  return scaled_norm(as_float(x), over, keepdims);
}

Array norm_1(const Array& x, const Over& over, bool keepdims) {
  if (reduces_all(over, keepdims)) return detail::call<Asum>({}, {as_float(x)}, {});
  return sum(abs(as_float(x)), over, keepdims);
}

Array norm_inf(const Array& x, const Over& over, bool keepdims) {
  return max(abs(as_float(x)), over, keepdims);
}

}  // namespace graft
