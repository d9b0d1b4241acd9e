#pragma once

#include <graft/graph/program.hpp>
#include <list>
#include <mutex>

namespace graft::detail {

/// Keeps the values of the keys that were used last. No lock is held while a value is made, so
/// compiling for one key blocks no other caller.
template <class Value>
class ProgramCache {
 public:
  explicit ProgramCache(std::size_t capacity) : capacity_(capacity) {}

  std::shared_ptr<const Value> find(std::string_view key) {
    const std::lock_guard lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->first != key) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return entry->second;
    }
    return nullptr;
  }

  void insert(std::string key, std::shared_ptr<const Value> value) {
    const std::lock_guard lock(mutex_);
    entries_.emplace_front(std::move(key), std::move(value));
    if (entries_.size() > capacity_) entries_.pop_back();
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::list<std::pair<std::string, std::shared_ptr<const Value>>> entries_;
};

template <class T>
void append_bytes(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

inline void append_dims(std::string& key, const Dims& dims) {
  key += static_cast<char>(dims.size());
  key.append(reinterpret_cast<const char*>(dims.begin()), dims.size() * sizeof(std::int64_t));
}

/// What a program may assume of an argument. Alignment has two classes, so that slices of one
/// tensor share a program or two, and the same argument may hold other values next time.
inline Operand parameter_for(const Tensor& tensor) {
  Operand operand = tensor.operand();
  operand.constant = false;
  if (operand.alignment < Operand::kFullAlignment) operand.alignment = size_of(operand.dtype);
  return operand;
}

inline void append_parameter(std::string& key, const Tensor& tensor) {
  const Operand operand = parameter_for(tensor);
  append_bytes(key, operand.dtype);
  append_bytes(key, operand.alignment);
  append_dims(key, operand.shape);
  append_dims(key, operand.strides);
}

inline std::vector<Array> arrays_of(std::vector<Tensor> tensors) {
  return {std::make_move_iterator(tensors.begin()), std::make_move_iterator(tensors.end())};
}

/// Runs a program on evaluated arrays.
inline std::vector<Array> run_on(const Program& program, std::span<const Array> arguments) {
  std::vector<const Tensor*> tensors;
  tensors.reserve(arguments.size());
  for (const Array& argument : arguments) {
    tensors.push_back(&argument.tensor());
  }
  return arrays_of(program.run(tensors));
}

}  // namespace graft::detail
