#include "blas.hpp"

#include <clblast.h>

namespace graft::opencl {
namespace {

using plugin::BlasGemm;
using plugin::BlasGemv;
using plugin::BlasLoop;
using plugin::BlasVector;
using plugin::Call;

constexpr auto kColumnMajor = clblast::Layout::kColMajor;
// CLBlast adds an offset and an index in 32 bits, so each gets half the range.
constexpr std::int64_t kLargestIndex = std::int64_t{1} << 30;
// One of its items adds up a whole row, and a float32 sum stops growing near 2^24 terms.
constexpr std::int64_t kLongestSum = std::int64_t{1} << 20;
// A batch is the grid's third axis, which NVIDIA's devices limit to this.
constexpr std::int64_t kLargestBatch = 65535;

/// A buffer as CLBlast takes it.
struct Array {
  cl_mem memory = nullptr;
  std::size_t offset = 0;  ///< In elements.
  OwnedBuffer window{};    ///< Stands in for the buffer if the offset is too large.
};

/// `alignment` is the one that sub-buffers need.
Array array_at(graft_buffer buffer, std::size_t element_bytes, std::size_t alignment) {
  cl_mem whole = memory_of(buffer);
  if (buffer.offset / element_bytes < kLargestIndex) return {whole, buffer.offset / element_bytes};
  cl_buffer_region region{buffer.offset / alignment * alignment, 0};
  check(clGetMemObjectInfo(whole, CL_MEM_SIZE, sizeof(region.size), &region.size, nullptr),
        "clGetMemObjectInfo");
  region.size -= region.origin;
  cl_mem window = create("clCreateSubBuffer", clCreateSubBuffer, whole, 0,
                         CL_BUFFER_CREATE_TYPE_REGION, &region);
  return {window, buffer.offset % alignment / element_bytes, OwnedBuffer(window)};
}

/// What one call of a routine gets.
struct Request {
  std::array<Array, 3> arrays{};
  /// How many problems lie one batch stride apart. With none, the routine is to get a size of zero.
  std::size_t count = 0;
  cl_command_queue queue = nullptr;
  cl_event* event = nullptr;

  std::size_t size(std::int64_t extent) const { return count == 0 ? 0 : extent; }
};

/// A batch, and how many of its problems one call takes.
struct Batch {
  BlasLoop loop{1, {0, 0, 0}};
  std::int64_t at_once = 1;
};

/// `enqueue(zero, request)` calls CLBlast in the type of `zero`, and returns its status.
template <class Enqueue>
Routine routine_of(const char* name, std::span<const Operand> operands, Context& context,
                   const Enqueue& enqueue, const Batch& batch = {}) {
  const std::size_t bytes = size_of(operands[0].dtype);
  const auto invoke = [&context, enqueue, bytes](Request& request) {
    const auto turn = context.blas().turn();
    return static_cast<cl_int>(bytes == sizeof(float) ? enqueue(0.0F, request)
                                                      : enqueue(0.0, request));
  };
  // A routine compiles at its first call, before it refuses an empty problem.
  Request empty{.queue = context.queue().get()};
  const cl_int status = invoke(empty);
  if (status != static_cast<cl_int>(clblast::StatusCode::kInvalidDimension)) check(status, name);

  return [=, &context, arrays = operands.size()](const Call& call) {
    for (std::int64_t first = 0; first < batch.loop.extent; first += batch.at_once) {
      Request request;
      request.count = std::min(batch.at_once, batch.loop.extent - first);
      for (std::size_t i = 0; i < arrays; ++i) {
        graft_buffer buffer = call.buffers[i];
        buffer.offset += first * batch.loop.strides[i] * bytes;
        request.arrays[i] = array_at(buffer, bytes, context.alignment());
      }
      context.queue().submit(name, [&](cl_command_queue queue, cl_event* event) {
        request.queue = queue;
        request.event = event;
        return invoke(request);
      });
    }
  };
}

clblast::Transpose transpose_of(const plugin::BlasMatrix& matrix) {
  return matrix.transposed ? clblast::Transpose::kYes : clblast::Transpose::kNo;
}

/// Zero if CLBlast takes the operands as they are, in its one-kernel GEMM for small matrices.
std::size_t scratch_bytes(const BlasGemm& gemm, DType dtype, Context& context) {
  // Any offset but zero makes it pad all three, and offsets are not known before a call.
  constexpr std::size_t kOffset = 1;
  const auto ask = dtype == DType::f32 ? clblast::GemmTempBufferSize<float>
                                       : clblast::GemmTempBufferSize<double>;
  cl_command_queue queue = context.queue().get();
  std::size_t bytes = 0;
  const auto turn = context.blas().turn();
  check(static_cast<cl_int>(ask(kColumnMajor, transpose_of(gemm.left), transpose_of(gemm.right),
                                gemm.m, gemm.n, gemm.k, kOffset, gemm.left.leading, kOffset,
                                gemm.right.leading, kOffset, gemm.c.leading, &queue, bytes)),
        "CLBlast's GemmTempBufferSize");
  return bytes;
}

/// `enqueue(zero, request, n, x, y)` gets the first two arrays, each with its increment.
template <class C, class Enqueue>
Routine level_one(const char* name, const Problem<C>& problem, Context& context,
                  const Enqueue& enqueue) {
  struct Vector {
    cl_mem memory;
    std::size_t offset, increment;
  };
  const std::vector<BlasVector> vectors = *plugin::blas_vectors(problem.operands);
  return routine_of(name, problem.operands, context, [=](auto zero, Request& request) {
    const auto vector = [&](std::size_t i, std::size_t increment) {
      return Vector{request.arrays[i].memory, request.arrays[i].offset, increment};
    };
    return enqueue(zero, request, request.size(vectors[0].count), vector(0, vectors[0].increment),
                   vector(1, vectors.back().increment));
  });
}

}  // namespace

std::string blas_objection(std::span<const Operand> operands, const Context& context) {
  if (is_half(operands[0].dtype)) return "CLBlast would sum halves in half precision";
  for (const Operand& operand : operands) {
    std::int64_t reach = 0;
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
      if (operand.shape[axis] == 1) continue;
      if (operand.strides[axis] < 0) return "CLBlast takes no negative stride";
      reach += operand.strides[axis] * operand.shape[axis];
    }
    if (reach > kLargestIndex) return "CLBlast's sizes have 32 bits";
  }
  return kernel_source::objection(operands, {}, context.target());
}

bool fits_blas(const Problem<Gemm>& problem) {
  const std::optional<BlasGemm> gemm = BlasGemm::of(problem);
  return gemm && gemm->batch.size() <= 1 && gemm->k <= kLongestSum;
}

bool fits_blas(const Problem<Gemv>& problem) {
  return BlasGemv::of(problem) && problem.x.size() <= kLongestSum;
}

bool fits_blas(std::span<const Operand> level_one) {
  return plugin::blas_vectors(level_one).has_value();
}

Routine routine_for(const Problem<Gemm>& problem, Context& context) {
  const BlasGemm gemm = *BlasGemm::of(problem);
  const std::size_t bytes = scratch_bytes(gemm, problem.c.dtype, context);
  const std::shared_ptr<void> scratch = bytes == 0 ? nullptr : context.blas().scratch(bytes);
  // For large matrices, CLBlast's batched GEMM allocates, and may ignore offsets and strides.
  const bool is_batched = !gemm.batch.empty() && bytes == 0;
  const Batch batch =
      gemm.batch.empty() ? Batch{} : Batch{gemm.batch[0], is_batched ? kLargestBatch : 1};
  const std::size_t first = gemm.swapped ? 1 : 0;
  const std::size_t second = 1 - first;
  const auto enqueue = [=, params = problem.params]<class T>(T /*zero*/, Request& request) {
    const Array& left = request.arrays[first];
    const Array& right = request.arrays[second];
    const Array& c = request.arrays[2];
    const Strides& strides = batch.loop.strides;
    if (is_batched) {
      return clblast::GemmStridedBatched<T>(
          kColumnMajor, transpose_of(gemm.left), transpose_of(gemm.right), request.size(gemm.m),
          gemm.n, gemm.k, params.alpha, left.memory, left.offset, gemm.left.leading, strides[first],
          right.memory, right.offset, gemm.right.leading, strides[second], params.beta, c.memory,
          c.offset, gemm.c.leading, strides[2], std::max<std::size_t>(request.count, 1),
          &request.queue, request.event);
    }
    return clblast::Gemm<T>(kColumnMajor, transpose_of(gemm.left), transpose_of(gemm.right),
                            request.size(gemm.m), gemm.n, gemm.k, params.alpha, left.memory,
                            left.offset, gemm.left.leading, right.memory, right.offset,
                            gemm.right.leading, params.beta, c.memory, c.offset, gemm.c.leading,
                            &request.queue, request.event, static_cast<cl_mem>(scratch.get()));
  };
  return routine_of("CLBlast's GEMM", problem.operands, context, enqueue, batch);
}

Routine routine_for(const Problem<Gemv>& problem, Context& context) {
  const BlasGemv gemv = *BlasGemv::of(problem);
  const auto enqueue = [gemv, params = problem.params]<class T>(T /*zero*/, Request& request) {
    const auto& [a, x, y] = request.arrays;
    return clblast::Gemv<T>(kColumnMajor, transpose_of(gemv.a), request.size(gemv.rows()),
                            gemv.columns(), params.alpha, a.memory, a.offset, gemv.a.leading,
                            x.memory, x.offset, gemv.x.increment, params.beta, y.memory, y.offset,
                            gemv.y.increment, &request.queue, request.event);
  };
  Routine product = routine_of("CLBlast's GEMV", problem.operands, context, enqueue);
  if (problem.params.beta != 0) return product;
  // It multiplies y even by a beta of zero, which would keep a NaN.
  const auto clear = std::make_shared<CompiledPlan>(
      kernel_source::generate_zeros(problem.operands, 2, context.target()), context);
  return [clear, product](const Call& call) {
    clear->run(call);
    product(call);
  };
}

Routine routine_for(const Problem<Axpy>& problem, Context& context) {
  return level_one(
      "CLBlast's AXPY", problem, context,
      [alpha = problem.params.alpha]<class T>(T, Request& request, auto n, auto x, auto y) {
        return clblast::Axpy<T>(n, alpha, x.memory, x.offset, x.increment, y.memory, y.offset,
                                y.increment, &request.queue, request.event);
      });
}

Routine routine_for(const Problem<Scal>& problem, Context& context) {
  return level_one(
      "CLBlast's SCAL", problem, context,
      [alpha = problem.params.alpha]<class T>(T, Request& request, auto n, auto x, auto) {
        return clblast::Scal<T>(n, alpha, x.memory, x.offset, x.increment, &request.queue,
                                request.event);
      });
}

Routine routine_for(const Problem<Swap>& problem, Context& context) {
  return level_one("CLBlast's SWAP", problem, context,
                   []<class T>(T, Request& request, auto n, auto x, auto y) {
                     return clblast::Swap<T>(n, x.memory, x.offset, x.increment, y.memory, y.offset,
                                             y.increment, &request.queue, request.event);
                   });
}

}  // namespace graft::opencl
