#include "streams/offers.hpp"

#include "product/gemm.hpp"
#include "streams/gemv.hpp"
#include "streams/indexing.hpp"
#include "streams/lrn.hpp"
#include "streams/scan.hpp"
#include "streams/sorting.hpp"
#include "streams/vectors.hpp"
#include "streams/windows.hpp"

namespace graft::native {

void offer_streams(Machine& machine) {
  plugin::offer<DenseGemv, plugin::AsGemm<GemmKernel>>(machine);
  plugin::offer<DenseUpdate<Axpy>, UpdateAsMap<Axpy>>(machine);
  plugin::offer<DenseUpdate<Scal>, UpdateAsMap<Scal>>(machine);
  plugin::offer<DenseUpdate<Swap>, UpdateAsMap<Swap>>(machine);
  plugin::offer<DenseMeasure<Dot>, MeasureAsReduce<Dot>>(machine);
  plugin::offer<DenseMeasure<Asum>, MeasureAsReduce<Asum>>(machine);
  plugin::offer<DenseMeasure<Nrm2>, MeasureAsReduce<Nrm2>>(machine);
  plugin::offer<ColumnsKernel<Im2Col>, ColumnsKernel<Col2Im>>(machine);
  plugin::offer<GlobalMeanKernel, MeanKernel, GlobalMeanGradientKernel, MeanGradientKernel>(
      machine);
  plugin::offer<LrnKernel<Lrn>, LrnKernel<LrnGradient>>(machine);
  plugin::offer<ScanKernel, GatherKernel, ScatterKernel, ArgsortKernel>(machine);
}

}  // namespace graft::native
