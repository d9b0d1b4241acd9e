#include <graft/capabilities/capability.hpp>
#include <graft/graph/indexing.hpp>
#include <graft/nn/layers/linear.hpp>
#include <limits>

#include "layers/parameters.hpp"

namespace graft::nn {

Layer dense(std::int64_t outputs, const DenseOptions& options) {
  return {"dense", [=](const Array& x, const Scope& scope) {
            expect(x.rank() >= 2, "it needs the axes [batch, ..., features]");
            const Initial initial = for_inputs(x.extent(-1));
            const Array weight =
                scope.parameter("weight", x.dtype(), {outputs, x.extent(-1)}, initial);
            return linear(
                x, weight,
                options.bias ? scope.parameter("bias", x.dtype(), {outputs}, initial) : Array());
          }};
}

Layer embedding(std::int64_t count, std::int64_t size, DType dtype) {
  return {"embedding", [=](const Array& x, const Scope& scope) {
            expect(is_integer(x.dtype()), "it needs integers");
            const Array table =
                scope.parameter("weight", dtype, {count, size}, Initial::normal(0, 1));
            const Array index = cast(x, DType::i64);
            const Array flaw = where((index >= 0) & (index < count), zeros({}, table.dtype()),
                                     std::numeric_limits<double>::quiet_NaN());
            return take(table, index) + expand_dims(flaw, -1);
          }};
}

}  // namespace graft::nn
