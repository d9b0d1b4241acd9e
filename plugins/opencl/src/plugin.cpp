// The OpenCL plugin: CLBlast for the BLAS family where it serves, and generated kernels for the
// rest.
#include <graft/kernel_source/offers.hpp>

#include "blas.hpp"

namespace graft::opencl {
namespace {

class OpenCl : public Context {
 public:
  explicit OpenCl(const plugin::Host& services) : Context(services) {
    Context& context = *this;
    kernel_source::offer_as<OnBlas, Gemm, Gemv, Axpy, Scal, Swap>(context);
    kernel_source::Offers<CompiledPlan>::add_to(context);
  }
};

}  // namespace
}  // namespace graft::opencl

GRAFT_PLUGIN_BACKEND("opencl", GRAFT_VERSION, graft::opencl::OpenCl)
