#include <graft/nn/typed.hpp>

namespace graft::nn::typed {
namespace {

void expect_batch_of(const std::string& what, const Array& x, graft::Shape declared) {
  if (x.rank() > 0) declared[0] = x.extent(0);
  if (x.shape() == declared) return;
  throw ShapeError("its type declares an " + what + " of " + to_string(declared) + ", not " +
                   to_string(x.shape()));
}

}  // namespace

Layer with_shapes(const Layer& layer, const graft::Shape& input, const graft::Shape& output) {
  return {"network", [=](const Array& x, const Scope& scope) {
            if (scope.stepping()) return layer(x, scope);
            expect_batch_of("input", x, input);
            Array y = layer(x, scope);
            expect_batch_of("output", y, output);
            return y;
          }};
}

}  // namespace graft::nn::typed
