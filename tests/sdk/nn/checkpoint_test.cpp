#include "sdk/nn/fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

/// Through epochs of 10 examples in batches of 4.
void train_to(nn::Trainer& trainer, std::int64_t steps) {
  while (trainer.position().steps < steps) {
    trainer.train(waves(10), {.batch_size = 4, .steps = 1});
  }
}

struct Saved {
  Runtime runtime = runtime_on({"native"});
  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "run.safetensors";
  nn::Trainer trainer = noisy_trainer(runtime);
  nn::Checkpoint checkpoint{file, trainer};

  Saved() {
    train_to(trainer, 4);
    checkpoint.save();
  }

  /// Checks that a fresh trainer is refused, and that neither it nor the file changes.
  void check_refused(nn::Trainer fresh, const std::string& words) const {
    const Doubles state = state_of(fresh);
    const std::string bytes = contents_of(file);
    CHECK_THROWS_WITH(nn::Checkpoint(file, fresh),
                      ContainsSubstring("run.safetensors: ") && ContainsSubstring(words));
    CHECK(state_of(fresh) == state);
    CHECK(fresh.position().steps == 0);
    CHECK(contents_of(file) == bytes);
  }
};

}  // namespace

TEST_CASE("a run that is resumed after every step, with other seeds, ends on the same bits") {
  const Runtime runtime = runtime_on({"native"});
  const ScratchFolder folder;
  nn::Trainer unbroken = noisy_trainer(runtime, 1);
  for (int step = 1; step <= 8; ++step) {
    nn::Trainer resumed = noisy_trainer(runtime, step);
    nn::Checkpoint checkpoint(folder.path() / "run", resumed);
    CHECK(resumed.position().steps == step - 1);
    train_to(resumed, step);
    checkpoint.save();
    train_to(unbroken, step);
    CHECK(state_of(resumed) == state_of(unbroken));
  }
}

// fixtures/version_1 is what `Saved` wrote when that format was new. It must never be made again.
TEST_CASE_METHOD(Saved, "a checkpoint of version 1 opens, and goes on as its run would have") {
  nn::Trainer resumed = noisy_trainer(runtime, 9);
  const nn::Checkpoint old(GRAFT_FIXTURES "/version_1.safetensors", resumed);
  CHECK(resumed.position().epochs == 1);
  CHECK(resumed.position().examples == 4);
  train_to(resumed, 8);
  train_to(trainer, 8);
  CHECK(distance(state_of(resumed), state_of(trainer)) < 1e-10);
}

TEST_CASE_METHOD(Saved, "a checkpoint that does not fit is refused, and nothing changes") {
  const auto trainer_of = [&](const nn::Layer& layer, const nn::Optimizer& optimizer) {
    return nn::Trainer(runtime, nn::Network(layer, waves(1).inputs()), {}, optimizer);
  };
  check_refused(trainer_of(noisy_layers(), nn::sgd()), "trained with adam, not sgd");
  check_refused(trainer_of(nn::sequence({nn::dense(5)}), nn::adam()),
                "0.weight is float64 [4,5], but the network's is float64 [5,5]");
  check_refused(trainer_of(nn::sequence({nn::dense(4)}), nn::adam()), "lacks 0.bias");
  check_refused(trainer_of(nn::sequence({nn::dense(4, {.bias = false})}), nn::adam()),
                "no place for its 1.bias");

  const io::TensorFile good = io::read_safetensors(file);
  const auto check_with = [&](const char* key, const char* value, const char* words) {
    io::TensorFile changed = good;
    changed.metadata.at(key) = value;
    io::write_safetensors(file, changed);
    check_refused(noisy_trainer(runtime), words);
  };
  check_with("graft.checkpoint", "2", "version 2");
  check_with("steps", "-1", "no count");
  check_with("examples", "10", "past the end");

  io::write_safetensors(file, {good.tensors});
  check_refused(noisy_trainer(runtime), "no training state");
  resize_file(file, file_size(file) / 2);
  check_refused(noisy_trainer(runtime), "");
  CHECK_THROWS_WITH(nn::Checkpoint(folder.path() / "absent/run", trainer),
                    ContainsSubstring("cannot write in"));
}

TEST_CASE_METHOD(Saved, "nothing bad is saved over a good checkpoint") {
  const std::string good = contents_of(file);
  CHECK_THROWS_WITH(nn::save_weights(file, trainer.network()),
                    ContainsSubstring("is a checkpoint"));
  nn::TrainingState state = trainer.state();
  Array& remembered = state.variables.back().memory.back();
  remembered = remembered / 0;
  trainer.restore(state);
  CHECK_THROWS_WITH(checkpoint.save(),
                    ContainsSubstring("optimizer.4.bias.exp_avg_sq is not finite"));
  CHECK(contents_of(file) == good);

  // Two runs that both found no file.
  nn::Trainer first = noisy_trainer(runtime);
  nn::Checkpoint earlier(folder.path() / "shared", first);
  nn::Checkpoint later(folder.path() / "shared", first);
  earlier.save();
  CHECK_THROWS_WITH(later.save(), ContainsSubstring("another run"));
}

TEST_CASE_METHOD(Saved, "several trainers share one checkpoint") {
  nn::Trainer other = noisy_trainer(runtime, 2);
  train_to(other, 1);
  nn::Checkpoint(folder.path() / "both", {{"a", &trainer}, {"b", &other}}).save();
  nn::Trainer a = noisy_trainer(runtime, 3);
  nn::Trainer b = noisy_trainer(runtime, 4);
  const nn::Checkpoint both(folder.path() / "both", {{"a", &a}, {"b", &b}});
  CHECK(state_of(a) == state_of(trainer));
  CHECK(state_of(b) == state_of(other));
  CHECK(b.position().steps == 1);

  nn::Network network(noisy_layers(), waves(1).inputs());
  nn::load_weights(folder.path() / "both", network, {.prefix = "b."});
  CHECK(elements_of(network.values()) == elements_of(other.network().values()));
}

TEST_CASE_METHOD(Saved, "weights load in any float dtype, whole or not at all") {
  const std::filesystem::path weights = folder.path() / "weights";
  nn::save_weights(weights, trainer.network());
  for (const std::filesystem::path& source : {weights, file}) {
    nn::Network narrow(noisy_layers(), zeros({1, 5}));
    nn::load_weights(source, narrow);
    CHECK(distance(elements_of(narrow.values()), elements_of(trainer.network().values())) < 1e-7);
  }

  nn::Network part(nn::sequence({nn::dense(4, {.bias = false})}), zeros({1, 5}));
  nn::Network more(nn::sequence({nn::dense(4)}), zeros({1, 5}));
  const Doubles before = elements_of({part["0.weight"], more["0.weight"]});
  CHECK_THROWS_WITH(nn::load_weights(weights, part), ContainsSubstring("allow_extra"));
  CHECK_THROWS_WITH(nn::load_weights(weights, more), ContainsSubstring("lacks 0.bias"));
  CHECK(elements_of({part["0.weight"], more["0.weight"]}) == before);
  nn::load_weights(weights, part, {.allow_extra = true});
  CHECK(distance(elements_of(part.values()), elements_of({trainer.network()["0.weight"]})) < 1e-7);
}
