// The blas plugin: the BLAS family on OpenBLAS, in host memory, and nothing else.
#include "matrices.hpp"
#include "vectors.hpp"

namespace graft::blas {
namespace {

struct Blas : plugin::Backend {
  explicit Blas(const plugin::Host& services) : Backend(services) {
    devices.push_back(
        {.name = Library::instance().description(), .compute_units = host.thread_count()});
    plugin::offer<GemmKernel, GemvKernel, VectorKernel<Axpy>, VectorKernel<Dot>, VectorKernel<Nrm2>,
                  VectorKernel<Asum>, VectorKernel<Scal>, VectorKernel<Swap>>(*this);
  }
};

}  // namespace
}  // namespace graft::blas

GRAFT_PLUGIN_BACKEND("blas", GRAFT_VERSION, graft::blas::Blas)
