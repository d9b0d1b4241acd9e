#include <graft/graph/compile.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/nn/metrics.hpp>

#include "training/labels.hpp"
#include "training/numbers.hpp"

namespace graft::nn {

double mean_loss(const Runtime& runtime, const Network& network, const Loss& loss,
                 const Dataset& data, std::int64_t batch_size) {
  const auto loss_of = compile(
      runtime, [&](const Batch& batch) { return loss(network(batch.inputs), batch.targets); });
  double total = 0;
  for (const Batch& batch : data.batches(batch_size)) {
    total += number_in(loss_of(batch)) * static_cast<double>(batch.inputs.extent(0));
  }
  return total / static_cast<double>(data.size());
}

double accuracy(const Runtime& runtime, const Network& network, const Dataset& data,
                std::int64_t batch_size) {
  const auto count_right = compile(runtime, [&](const Batch& batch) {
    const Array logits = network(batch.inputs);
    const Array labels = class_numbers(logits, batch.targets);
    return sum(argmax(logits, -1) == labels);
  });
  std::int64_t right = 0;
  for (const Batch& batch : data.batches(batch_size)) {
    right += count_right(batch).item<std::int64_t>();
  }
  return static_cast<double>(right) / static_cast<double>(data.targets().size());
}

}  // namespace graft::nn
