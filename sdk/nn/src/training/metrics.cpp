#include <fmt/format.h>

#include <graft/graph/compile.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/nn/metrics.hpp>

#include "training/labels.hpp"
#include "training/numbers.hpp"

namespace graft::nn {
namespace {

/// How a classifier does on one batch.
struct Score {
  Array right, labels_fit;
  std::int64_t total = 0, classes = 0;
};

Score score_of(const Array& outputs, const Array& targets) {
  const bool numbered = class_targets("accuracy", outputs, targets) == ClassTargets::labels;
  const Array labels = numbered ? cast(targets, DType::i64) : argmax(targets, -1);
  const std::int64_t classes = outputs.extent(-1);
  const Array answered = ~any(isnan(outputs), -1);
  return {.right = sum(answered & (argmax(outputs, -1) == labels)),
          .labels_fit = all((labels >= 0) & (labels < classes)),
          .total = labels.size(),
          .classes = classes};
}

}  // namespace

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
  const auto score = compile(
      runtime, [&](const Batch& batch) { return score_of(network(batch.inputs), batch.targets); });
  std::int64_t right = 0;
  std::int64_t total = 0;
  for (const Batch& batch : data.batches(batch_size)) {
    const Score part = score(batch);
    if (!part.labels_fit.item<bool>()) {
      throw Error(fmt::format("accuracy: the network has {} classes, so labels go from 0 to {}",
                              part.classes, part.classes - 1));
    }
    right += part.right.item<std::int64_t>();
    total += part.total;
  }
  return static_cast<double>(right) / static_cast<double>(total);
}

}  // namespace graft::nn
