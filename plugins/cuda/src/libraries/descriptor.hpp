#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "api.hpp"

namespace graft::cuda {

/// The name that cuDNN has for the type of an attribute's values.
template <class T>
consteval cudnnBackendAttributeType_t attribute_type() {
  using std::is_same_v;
  if (is_same_v<T, std::int64_t>) return CUDNN_TYPE_INT64;
  if (is_same_v<T, float>) return CUDNN_TYPE_FLOAT;
  if (is_same_v<T, double>) return CUDNN_TYPE_DOUBLE;
  if (is_same_v<T, std::byte*>) return CUDNN_TYPE_VOID_PTR;
  if (is_same_v<T, cudnnBackendDescriptor_t>) return CUDNN_TYPE_BACKEND_DESCRIPTOR;
  if (is_same_v<T, cudnnHandle_t>) return CUDNN_TYPE_HANDLE;
  if (is_same_v<T, cudnnDataType_t>) return CUDNN_TYPE_DATA_TYPE;
  if (is_same_v<T, cudnnConvolutionMode_t>) return CUDNN_TYPE_CONVOLUTION_MODE;
  if (is_same_v<T, cudnnBackendHeurMode_t>) return CUDNN_TYPE_HEUR_MODE;
  if (is_same_v<T, cudnnBackendNumericalNote_t>) return CUDNN_TYPE_NUMERICAL_NOTE;
  throw std::logic_error("no attribute has this type");
}

/// An object of cuDNN's graph API. It is given attributes and finalised, and can then be read.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t get() const { return handle_.get(); }

  template <class T>
  Descriptor& set_all(cudnnBackendAttributeName_t name, std::span<const T> values) {
    check(cudnnBackendSetAttribute(get(), name, attribute_type<T>(), std::ssize(values),
                                   static_cast<const void*>(values.data())),
          "cudnnBackendSetAttribute");
    return *this;
  }
  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, T value) {
    return set_all<T>(name, {&value, 1});
  }

  /// False if cuDNN does not support what it describes. Throws for any other fault.
  bool try_to_finalize() const;
  /// Throws for that too.
  void finalize() const;

  /// Fills the first of `values`, and returns how many the attribute has.
  template <class T>
  std::size_t read(cudnnBackendAttributeName_t name, std::span<T> values) const {
    std::int64_t count = 0;
    check(cudnnBackendGetAttribute(get(), name, attribute_type<T>(), std::ssize(values), &count,
                                   static_cast<void*>(values.data())),
          "cudnnBackendGetAttribute");
    return count;
  }
  std::int64_t number(cudnnBackendAttributeName_t name) const;
  /// At most `most` of the descriptors that an attribute holds.
  std::vector<Descriptor> parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                std::size_t most) const;

 private:
  Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle_;
};

}  // namespace graft::cuda
