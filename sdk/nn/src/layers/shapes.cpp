#include <graft/capabilities/capability.hpp>
#include <graft/graph/views.hpp>
#include <graft/nn/layers/shapes.hpp>

namespace graft::nn {

Layer identity() {
  return {"identity", [](const Array& x) { return x; }};
}

Layer reshape(const Shape& shape) {
  return {"reshape", [=](const Array& x) {
            // Through one example, since an empty batch would leave a -1 open.
            const Array example =
                zeros(x.shape().subrange(resolve_axis(0, x.rank()) + 1, x.rank()));
            Shape whole = expand_dims(graft::reshape(example, shape), 0).shape();
            whole[0] = x.extent(0);
            return graft::reshape(x, whole);
          }};
}

Layer flatten() { return {"flatten", reshape({-1})}; }

Layer transpose() {
  return {"transpose", [](const Array& x) { return swapaxes(x, 1, 2); }};
}

Layer last_step() {
  return {"last_step", [](const Array& x) {
            expect(x.rank() >= 2 && x.extent(1) > 0, "it needs the axes [batch, time, ...]");
            return squeeze(slice(x, 1, {.start = -1}), 1);
          }};
}

}  // namespace graft::nn
