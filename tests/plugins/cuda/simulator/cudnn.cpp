// cuDNN plans with no device if it is given a description of one, which here takes the place of
// each handle. A plan is carried out by a plain loop over what its descriptors were told.
#include <cudnn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <graft/types/layout.hpp>
#include <map>
#include <memory>

#include "device.hpp"

using namespace graft;
using namespace graft::test;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace {

/// What a descriptor was told.
struct Told {
  cudnnBackendDescriptorType_t type{};
  std::map<int, std::vector<std::int64_t>> numbers{};
  std::map<int, std::shared_ptr<const Told>> parts{};

  std::int64_t number(int name) const { return numbers.at(name).at(0); }
  Dims dims(int name) const { return Dims(std::span(numbers.at(name))); }
  const Told& part(int name) const { return *parts.at(name); }
};

std::map<const void*, std::shared_ptr<Told>>& descriptors() {
  static auto* all = new std::map<const void*, std::shared_ptr<Told>>;
  return *all;
}

cudnnStatus_t describe_gpu_to(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name) {
  const Simulation::Gpu& gpu = simulation().gpus.at(current_device());
  const std::string json = fmt::format(
      R"({{"deviceVer": {}, "multiProcessorCount": {}, "maxSharedMemoryPerBlockOptin": {},
      "deviceName": "simulated GPU", "driverVer": 13000, "cudaDeviceId": 0, "pciDeviceId": 0,
      "totalGlobalMem": 8589934592, "l2CacheSize": 4194304, "isTccDriver": 0, "warpSize": 32,
      "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
      "regsPerBlock": 65536, "maxRegistersPerSM": 65536, "maxSharedMemoryPerBlock": 49152,
      "reservedSharedMemoryPerBlock": 1024, "maxCtasPerSM": 16, "maxThreadsPerBlock": 1024,
      "maxThreadsPerSM": 1024, "supportCoopLaunch": 1, "smClockRateKHz": 1500000,
      "memClockRateKHz": 2000000, "memoryBusWidth": 256, "smCountOrigin": 0,
      "oversizedSharedMemoryPerBlock": 0}})",
      10 * gpu.architecture, gpu.multiprocessors, gpu.architecture < 80 ? 65536 : 232448);
  const auto set = GRAFT_REAL(cudnnBackendSetAttribute);
  cudnnBackendDescriptor_t described = nullptr;
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &described);
  set(described, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(json) + 1,
      json.c_str());
  cudnnBackendFinalize(described);
  const cudnnStatus_t status =
      set(target, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, static_cast<const void*>(&described));
  cudnnBackendDestroyDescriptor(described);
  return status;
}

void note(Told& told, int name, cudnnBackendAttributeType_t type, std::int64_t count,
          const void* values) {
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    told.parts[name] = descriptors()[*static_cast<const void* const*>(values)];
    return;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t value = 0;
    if (type == CUDNN_TYPE_FLOAT) {
      value = static_cast<std::int64_t>(static_cast<const float*>(values)[i]);
    } else if (type == CUDNN_TYPE_DOUBLE) {
      value = static_cast<std::int64_t>(static_cast<const double*>(values)[i]);
    } else {
      const std::size_t size = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR ? 8 : 4;
      std::memcpy(&value, static_cast<const char*>(values) + i * size, size);
    }
    told.numbers[name].push_back(value);
  }
}

/// A tensor, at the address that a variant pack gives it.
struct Image : Layout {
  const void* first = nullptr;

  Image(const Told& tensor, const Told& pack)
      : Layout{DType::f32, tensor.dims(CUDNN_ATTR_TENSOR_DIMENSIONS),
               tensor.dims(CUDNN_ATTR_TENSOR_STRIDES)} {
    const std::int64_t type = tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE);
    if (type == CUDNN_DATA_DOUBLE) dtype = DType::f64;
    if (type == CUDNN_DATA_HALF) dtype = DType::f16;
    if (type == CUDNN_DATA_BFLOAT16) dtype = DType::bf16;
    const auto& ids = pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const auto found = std::ranges::find(ids, tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID));
    const std::int64_t address =
        pack.numbers.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(found - ids.begin());
    expect(address % tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) == 0,
           "a tensor is misaligned");
    first = std::bit_cast<const void*>(address);
    while (rank() < 5) {
      shape.push_back(1);
      strides.push_back(0);
    }
  }

  /// Moves the elements, in row-major order, to the vector or from it.
  void exchange(std::vector<double>& values, bool writes) const {
    values.resize(size());
    visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
      using Real = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
      auto value = values.begin();
      for_each_offset(*this, [&](std::int64_t offset) {
        T& element = element_at<T>(first, offset);
        if (writes) element = T(static_cast<Real>(*value));
        *value++ = static_cast<double>(static_cast<Real>(element));
      });
    });
  }
};

/// The position in each of x, w and y of every term of a cross-correlation.
template <class Visit>
void for_each_term(const std::array<Image, 3>& images, const Told& window, const Visit& visit) {
  const Shape& x = images[0].shape;
  const Shape& w = images[1].shape;
  const Shape& y = images[2].shape;
  const Dims stride = window.dims(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
  const Dims dilation = window.dims(CUDNN_ATTR_CONVOLUTION_DILATIONS);
  const Dims padding = window.dims(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
  const std::int64_t positions = y[2] * y[3] * y[4];
  const std::int64_t taps = w[2] * w[3] * w[4];
  const std::int64_t area = x[2] * x[3] * x[4];
  const std::int64_t filters_in_group = y[1] / (x[1] / w[1]);
  for (std::int64_t pair = 0; pair < positions * taps; ++pair) {
    const std::int64_t p = pair / taps;
    const std::int64_t t = pair % taps;
    const Dims position{p / y[4] / y[3], p / y[4] % y[3], p % y[4]};
    const Dims tap{t / w[4] / w[3], t / w[4] % w[3], t % w[4]};
    std::int64_t place = 0;
    bool is_inside = true;
    for (std::size_t axis = 0; axis < stride.size(); ++axis) {
      const std::int64_t along =
          position[axis] * stride[axis] + tap[axis] * dilation[axis] - padding[axis];
      is_inside = is_inside && along >= 0 && along < x[2 + axis];
      place = place * x[2 + axis] + along;
    }
    for (std::int64_t plane = 0; is_inside && plane < y[0] * y[1]; ++plane) {
      const std::int64_t filter = plane % y[1];
      const std::int64_t channel = plane / y[1] * x[1] + filter / filters_in_group * w[1];
      for (std::int64_t c = 0; c < w[1]; ++c) {
        visit(
            {(channel + c) * area + place, (filter * w[1] + c) * taps + t, plane * positions + p});
      }
    }
  }
}

/// Each direction has six attributes in a row: alpha, beta, the window, w, x and y.
Work convolution_of(const Told& operation, const Told& pack) {
  const int first = operation.numbers.begin()->first;
  const Told& window = operation.part(first + 2);
  expect(operation.number(first) == 1 && operation.number(first + 1) == 0 &&
             window.number(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION,
         "the simulator has only a plain cross-correlation");
  const std::array images{Image(operation.part(first + 4), pack),
                          Image(operation.part(first + 3), pack),
                          Image(operation.part(first + 5), pack)};
  std::size_t result = 2;
  if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR) result = 0;
  if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR) result = 1;
  return [=] {
    const std::size_t left = (result + 1) % 3;
    const std::size_t right = (result + 2) % 3;
    std::array<std::vector<double>, 3> values;
    images[left].exchange(values[left], false);
    images[right].exchange(values[right], false);
    values[result].resize(images[result].size());
    for_each_term(images, window, [&](const std::array<std::int64_t, 3>& at) {
      values[result][at[result]] += values[left][at[left]] * values[right][at[right]];
    });
    images[result].exchange(values[result], true);
  };
}

cudnnStatus_t status_of(cudaError_t status) {
  return status == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED_CUDART;
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return status_of(create(handle)); }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return status_of(destroy(handle)); }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* descriptor) {
  const cudnnStatus_t status = GRAFT_REAL(cudnnBackendCreateDescriptor)(type, descriptor);
  entered([&] { descriptors()[*descriptor] = std::make_shared<Told>(Told{type}); });
  return status;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, std::int64_t count,
                                       const void* values) {
  if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE) return CUDNN_STATUS_SUCCESS;
  if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE) {
    return describe_gpu_to(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
  }
  if (name == CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH) {
    ++simulation().searches;
    describe_gpu_to(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
  }
  entered([&] { note(*descriptors().at(descriptor), name, type, count, values); });
  return GRAFT_REAL(cudnnBackendSetAttribute)(descriptor, name, type, count, values);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, std::int64_t most,
                                       std::int64_t* count, void* values) {
  const cudnnStatus_t status =
      GRAFT_REAL(cudnnBackendGetAttribute)(descriptor, name, type, most, count, values);
  entered([&] {
    const std::shared_ptr<Told> told = descriptors().at(descriptor);
    if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE || name == CUDNN_ATTR_ENGINECFG_ENGINE ||
        name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
      note(*told, name, type, *count, values);
    }
    if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
      Told engine =
          told->part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).part(CUDNN_ATTR_ENGINECFG_ENGINE);
      simulation().engine_notes = engine.numbers[CUDNN_ATTR_ENGINE_NUMERICAL_NOTE];
    }
    if (name != CUDNN_ATTR_ENGINEHEUR_RESULTS) return;
    if (!simulation().has_engines) *count = 0;
    for (const void* configuration :
         std::span(static_cast<void**>(values), std::min(most, *count))) {
      descriptors().at(configuration)->parts = told->parts;
    }
  });
  return status;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t variant_pack) {
  return status_of(entered([&] {
    const Told& pack = *descriptors().at(variant_pack);
    const Told& planned = *descriptors().at(plan);
    if (const std::int64_t bytes = planned.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)) {
      view_of(pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE), bytes);
    }
    const Told& configuration = planned.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
    const Told& graph = configuration.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    handle->stream->enqueue(convolution_of(graph.part(CUDNN_ATTR_OPERATIONGRAPH_OPS), pack),
                            &simulation().cudnn_calls);
  }));
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
