#pragma once

#include <graft/graph/array.hpp>

namespace graft::nn {

struct Batch {
  Array inputs, targets;
};

class Batches;

/// Examples in memory: axis 0 of the inputs and of the targets.
class Dataset {
 public:
  /// Keeps their present values. Throws unless they have equally many examples, at least one.
  Dataset(Tensor inputs, Tensor targets);
  /// Likewise for evaluated arrays.
  Dataset(const Array& inputs, const Array& targets) : Dataset(inputs.tensor(), targets.tensor()) {}

  std::int64_t size() const { return all_.inputs.extent(0); }
  const Array& inputs() const { return all_.inputs; }
  const Array& targets() const { return all_.targets; }

  /// The examples from `first` up to, but not including, `last`, with no copy.
  Dataset part(std::int64_t first, std::int64_t last) const;

  /// Every example once, in order. The last batch may be short.
  Batches batches(std::int64_t batch_size) const;
  /// Likewise, in an order that only the seed decides.
  Batches shuffled(std::int64_t batch_size, std::uint64_t seed) const;

 private:
  Batch all_;
};

/// A range of batches, each gathered when it is reached.
class Batches {
 public:
  struct Iterator {
    const Batches* batches;
    std::size_t position;

    Batch operator*() const { return (*batches)[position]; }
    void operator++() { ++position; }
    bool operator==(const Iterator&) const = default;
  };

  /// Leaves out the first `count` examples.
  void skip(std::int64_t count);

  std::size_t size() const { return order_.empty() ? 0 : (order_.size() - 1) / batch_size_ + 1; }
  Batch operator[](std::size_t position) const;
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  friend class Dataset;
  Batches(Batch all, std::int64_t batch_size);

  Batch all_;
  std::vector<std::size_t> order_;
  std::size_t batch_size_;
};

}  // namespace graft::nn
