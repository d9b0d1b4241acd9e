// Run by mpirun as three processes, each of which also trains alone to know what is right.
#include "sdk/nn/fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// MPI starts once in a process.
const Runtime& together() {
  static const Runtime runtime = runtime_on({"native", "mpi"});
  return runtime;
}

nn::Trainer lone_trainer() {
  const ScopedVariable unlaunched("OMPI_COMM_WORLD_SIZE", std::nullopt);
  return noisy_trainer(runtime_on({"native"}));
}

/// Only the first process has the seed of the lone trainer.
nn::Trainer joint_trainer() {
  REQUIRE(group_of(together()).size == 3);
  return noisy_trainer(together(), 1 + group_of(together()).rank);
}

}  // namespace

TEST_CASE("even, uneven and empty shards train as the whole batch does") {
  const std::int64_t batch_size = GENERATE(9, 7, 2);  // The last batches have 5, 2 and 1.
  nn::Trainer joint = joint_trainer();
  nn::Trainer lone = lone_trainer();
  for (int epoch = 0; epoch < 2; ++epoch) {
    CHECK(joint.train(waves(23), {.batch_size = batch_size}).loss ==
          Approx(lone.train(waves(23), {.batch_size = batch_size}).loss).epsilon(1e-10));
  }
  CHECK(distance(state_of(joint), state_of(lone)) < 1e-9);
}

TEST_CASE("the parts of a step give every process the whole batch's results") {
  const nn::Batch batch = waves(GENERATE(7, 2)).batches(7)[0];
  const auto results_of = [&](nn::Trainer trainer) {
    const nn::Forward pass = trainer.forward(batch.inputs);
    const nn::Gradients gradients = trainer.backward(pass, sin(pass.outputs));
    trainer.update(gradients);
    return elements_of({pass.outputs, gradients.inputs, trainer.network()["0.weight"]});
  };
  const Doubles joint = results_of(joint_trainer());
  CHECK(distance(joint, results_of(lone_trainer())) < 1e-10);
}

TEST_CASE("a bad example in one process's shard stops them all") {
  nn::Trainer joint = joint_trainer();
  CHECK_THROWS_WITH(joint.step({waves(3).inputs(), Array::from<int>({3}, {0, 1, 9})}),
                    ContainsSubstring("the loss is"));
}

TEST_CASE("only the first process saves, and all resume from its file") {
  const ScratchFolder own;
  nn::Trainer first = joint_trainer();
  first.train(waves(10), {.batch_size = 4, .steps = 2});
  nn::Checkpoint(own.path() / "run", first).save();
  CHECK(exists(own.path() / "run") == first.leads());

  nn::Trainer second = joint_trainer();
  const nn::Checkpoint checkpoint(own.path() / "run", second);
  CHECK(state_of(second) == state_of(first));
  CHECK(second.position().examples == 8);
}
