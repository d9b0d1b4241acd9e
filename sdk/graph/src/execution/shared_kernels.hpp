#pragma once

#include <unordered_map>

#include "program_cache.hpp"

namespace graft::detail {

/// Prepares each problem once, for all the steps that have it: repeated layers, or an unrolled
/// loop.
class SharedKernels {
 public:
  const Kernel& prepare(const Backend& backend, const AnyProblem& problem) {
    std::string key = backend.name();
    append_bytes(key, &problem.capability());
    key.append(reinterpret_cast<const char*>(problem.params().data()), problem.params().size());
    for (const Operand& operand : problem.operands()) {
      append_bytes(key, operand.dtype);
      append_bytes(key, operand.alignment);
      append_bytes(key, operand.aliases);
      append_bytes(key, operand.constant);
      append_dims(key, operand.shape);
      append_dims(key, operand.strides);
    }
    if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
    return kernels_.emplace(std::move(key), backend.prepare(problem)).first->second;
  }

 private:
  std::unordered_map<std::string, Kernel> kernels_;
};

}  // namespace graft::detail
