#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <graft/nn/dataset.hpp>
#include <numeric>
#include <random>

namespace graft::nn {
namespace {

Array contiguous_array(Tensor tensor) {
  tensor = tensor.contiguous();
  return Array(std::move(tensor));  // An Array copies a tensor that anything else still holds.
}

Array gather(const Array& all, std::span<const std::size_t> examples) {
  const std::span<const std::byte> source = all.tensor().read_bytes();
  const std::size_t example_bytes = source.size() / all.extent(0);
  Shape shape = all.shape();
  shape[0] = std::ssize(examples);
  Tensor batch(all.dtype(), shape);
  {
    const auto bytes = batch.overwrite_bytes();
    std::byte* target = bytes.data();
    for (const std::size_t example : examples) {
      target = std::copy_n(source.data() + example * example_bytes, example_bytes, target);
    }
  }
  return Array(std::move(batch));
}

}  // namespace

Dataset::Dataset(Tensor inputs, Tensor targets)
    : all_{contiguous_array(std::move(inputs)), contiguous_array(std::move(targets))} {
  if (all_.inputs.rank() == 0 || all_.targets.rank() == 0 || size() == 0 ||
      all_.targets.extent(0) != size()) {
    throw ShapeError("a dataset needs a target for each input, and at least one; got " +
                     to_string(all_.inputs) + " and " + to_string(all_.targets));
  }
}

Dataset Dataset::part(std::int64_t first, std::int64_t last) const {
  if (first < 0 || first >= last || last > size()) {
    throw ShapeError(
        fmt::format("a dataset of {} examples has no part from {} to {}", size(), first, last));
  }
  return {inputs().tensor().slice(0, {first, last}), targets().tensor().slice(0, {first, last})};
}

Batches Dataset::batches(std::int64_t batch_size) const { return {all_, batch_size}; }

Batches Dataset::shuffled(std::int64_t batch_size, std::uint64_t seed) const {
  Batches result = batches(batch_size);
  // std::shuffle gives another order with each standard library.
  std::mt19937_64 engine(seed);
  for (std::size_t left = result.order_.size(); left > 1; --left) {
    std::swap(result.order_[left - 1], result.order_[engine() % left]);
  }
  return result;
}

Batches::Batches(Batch all, std::int64_t batch_size)
    : all_(std::move(all)), order_(all_.inputs.extent(0)), batch_size_(batch_size) {
  if (batch_size < 1) throw Error("a batch needs at least one example");
  std::ranges::iota(order_, 0);
}

void Batches::skip(std::int64_t count) {
  order_.erase(order_.begin(),
               order_.begin() + std::clamp<std::int64_t>(count, 0, std::ssize(order_)));
}

Batch Batches::operator[](std::size_t position) const {
  if (position >= size()) throw Error("there is no batch " + std::to_string(position));
  const std::span<const std::size_t> rest = std::span(order_).subspan(position * batch_size_);
  const std::span<const std::size_t> examples = rest.first(std::min(batch_size_, rest.size()));
  return {gather(all_.inputs, examples), gather(all_.targets, examples)};
}

}  // namespace graft::nn
