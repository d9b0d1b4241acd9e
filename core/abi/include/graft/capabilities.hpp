// Every capability that Graft defines. Anyone may define more, in a header of their own.
#pragma once

#include <graft/capabilities/activation.hpp>
#include <graft/capabilities/blas.hpp>
#include <graft/capabilities/collective.hpp>
#include <graft/capabilities/columns.hpp>
#include <graft/capabilities/convolution.hpp>
#include <graft/capabilities/fused.hpp>
#include <graft/capabilities/gemm.hpp>
#include <graft/capabilities/indexing.hpp>
#include <graft/capabilities/integer_gemm.hpp>
#include <graft/capabilities/lrn.hpp>
#include <graft/capabilities/map.hpp>
#include <graft/capabilities/pool.hpp>
#include <graft/capabilities/recurrence.hpp>
#include <graft/capabilities/reduce.hpp>
#include <graft/capabilities/sorting.hpp>

namespace graft {

template <class... C>
struct CapabilityList {};

/// The one list to which a new capability is added.
using Catalogue =
    CapabilityList<Sigmoid, SigmoidGradient, Tanh, TanhGradient, Relu, ReluGradient, Softmax,
                   SoftmaxGradient, LogSoftmax, LogSoftmaxGradient, Gemm, IntegerGemm, Gemv, Axpy,
                   Dot, Nrm2, Asum, Scal, Swap, Convolution, ConvolutionDataGradient,
                   ConvolutionFilterGradient, MaxPool, MaxPoolGradient, AveragePool,
                   AveragePoolGradient, Lrn, LrnGradient, Im2Col, Col2Im, Map, Reduce, Scan, Gather,
                   Scatter, Argsort, FusedGemm, FusedConvolution, Recurrence, AllReduce, Broadcast>;

}  // namespace graft
