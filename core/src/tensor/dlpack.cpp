#include <dlpack/dlpack.h>
#include <fmt/format.h>

#include <graft/core/tensor.hpp>

namespace graft {
namespace {

/// kDLBool, which DLPack has had since version 0.8.
constexpr int kBoolCode = 6;

int code_of(DType dtype) {
  if (dtype == DType::boolean) return kBoolCode;
  if (dtype == DType::bf16) return kDLBfloat;
  if (is_float(dtype)) return kDLFloat;
  return dtype <= DType::i64 ? kDLInt : kDLUInt;
}

DType dtype_from(DLDataType type) {
  for (const auto& facts : detail::kDTypeFacts) {
    if (type.code == code_of(facts.dtype) && type.bits == facts.bytes * 8 && type.lanes == 1) {
      return facts.dtype;
    }
  }
  throw Error(fmt::format("no dtype matches DLPack's code {} with {} bits and {} lanes", type.code,
                          type.bits, type.lanes));
}

}  // namespace

Tensor Tensor::from_dlpack(DLManagedTensor* tensor) {
  if (!tensor) throw Error("the DLPack tensor is null");
  const DLTensor& source = tensor->dl_tensor;
  if (source.device.device_type != kDLCPU) throw Error("a DLPack tensor must be in host memory");
  const auto rank = static_cast<std::size_t>(source.ndim);
  Layout layout = Layout::dense(dtype_from(source.dtype), Shape(std::span(source.shape, rank)));
  if (source.strides) layout.strides = Strides(std::span(source.strides, rank));

  // The deleter is handed over last, so that the caller still owns the tensor after an exception.
  const auto owner = std::make_shared<std::shared_ptr<DLManagedTensor>>();
  Tensor result =
      wrap(layout, static_cast<std::byte*>(source.data) + source.byte_offset, true, owner);
  if (tensor->deleter) owner->reset(tensor, tensor->deleter);
  return result;
}

}  // namespace graft
