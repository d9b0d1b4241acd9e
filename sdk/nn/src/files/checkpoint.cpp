// docs/checkpoints.md describes the format.
#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <graft/nn/checkpoint.hpp>

#include "files/stored.hpp"

namespace graft::nn {
namespace {

namespace fs = std::filesystem;
using detail::StoredArrays;

constexpr const char* kVersion = "1";
constexpr const char* kRemedy = "to start afresh, name another file";

constexpr std::pair<const char*, std::int64_t Position::*> kCounters[] = {
    {"steps", &Position::steps},
    {"passes", &Position::passes},
    {"epochs", &Position::epochs},
    {"examples", &Position::examples},
    {"dataset", &Position::dataset}};

std::string prefix_of(const std::string& name) { return name.empty() ? "" : name + "."; }

/// Calls `visit(name, array)` for each array of the state, under its name in a file.
template <class Visit>
void for_each_array(const Trainer& trainer, const std::string& prefix, TrainingState& state,
                    const Visit& visit) {
  const Network network = trainer.network();
  for (std::size_t i = 0; i < state.variables.size(); ++i) {
    const std::string& name = network.variables()[i].name;
    auto& [value, memory] = state.variables[i];
    visit(prefix + name, value);
    for (std::size_t j = 0; j < memory.size(); ++j) {
      visit(fmt::format("{}{}{}.{}", prefix, detail::kOptimizerPrefix, name,
                        trainer.optimizer().memory[j]),
            memory[j]);
    }
  }
}

void store(const Trainer& trainer, const std::string& prefix, io::TensorFile& contents) {
  TrainingState state = trainer.state();
  for_each_array(trainer, prefix, state, [&](const std::string& name, const Array& array) {
    contents.tensors[name] = array.tensor();
  });
  contents.metadata[prefix + "optimizer"] = trainer.optimizer().name;
  contents.metadata[prefix + "seed"] = std::to_string(state.position.seed);
  for (const auto& [key, counter] : kCounters) {
    contents.metadata[prefix + key] = std::to_string(state.position.*counter);
  }
}

std::string text_of(const StoredArrays& stored, const std::string& key) {
  const auto found = stored.metadata().find(key);
  if (found == stored.metadata().end()) {
    stored.refuse(fmt::format("its metadata lacks \"{}\"; {}", key, kRemedy));
  }
  return found->second;
}

std::uint64_t number_of(const StoredArrays& stored, const std::string& key, std::uint64_t limit) {
  const std::string text = text_of(stored, key);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value > limit) {
    stored.refuse(fmt::format(R"(its "{}" is "{}", which is no count)", key, text));
  }
  return value;
}

TrainingState recall(const Trainer& trainer, const std::string& prefix, StoredArrays& stored) {
  const std::string optimizer = text_of(stored, prefix + "optimizer");
  if (optimizer != trainer.optimizer().name) {
    stored.refuse(fmt::format("it was trained with {}, not {}; {}", optimizer,
                              trainer.optimizer().name, kRemedy));
  }
  TrainingState state = trainer.state();
  for_each_array(trainer, prefix, state,
                 [&](const std::string& name, Array& array) { array = stored.take(name, array); });
  Position& position = state.position;
  position.seed = number_of(stored, prefix + "seed", UINT64_MAX);
  for (const auto& [key, counter] : kCounters) {
    position.*counter = static_cast<std::int64_t>(number_of(stored, prefix + key, INT64_MAX / 2));
  }
  if (position.examples > 0 && position.examples >= position.dataset) {
    stored.refuse("its place in the data lies past the end");
  }
  return state;
}

void expect_version(const StoredArrays& stored) {
  if (!stored.is_checkpoint()) {
    stored.refuse(
        fmt::format("it holds no training state, so only load_weights can read it; {}", kRemedy));
  }
  if (const std::string version = text_of(stored, detail::kVersionKey); version != kVersion) {
    stored.refuse(fmt::format("its format has version {}, and this Graft reads {}; use a newer one",
                              version, kVersion));
  }
}

std::optional<fs::file_time_type> time_written(const fs::path& file) {
  std::error_code error;
  const fs::file_time_type time = last_write_time(file, error);
  if (error == std::errc::no_such_file_or_directory) return std::nullopt;
  if (error) detail::refuse(file, error.message());
  return time;
}

/// So that a run learns of it now, and not at its first save.
void expect_writable(const fs::path& file) {
  const fs::path folder = absolute(file).parent_path();
  if (access(folder.c_str(), W_OK) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  detail::refuse(file, fmt::format("cannot write in {}: {}", folder.string(), cause));
}

}  // namespace

Checkpoint::Checkpoint(fs::path file, std::map<std::string, Trainer*> trainers)
    : file_(std::move(file)), trainers_(std::move(trainers)) {
  if (file_.empty() || trainers_.empty()) throw Error("a checkpoint needs a file and a trainer");
  if (trainers_.begin()->second->leads()) {
    written_ = time_written(file_);
    if (!written_) expect_writable(file_);
  }
  std::optional<StoredArrays> stored;
  if (written_) expect_version(stored.emplace(file_));
  std::map<std::string, TrainingState> states;
  for (const auto& [name, trainer] : trainers_) {
    states[name] = stored ? recall(*trainer, prefix_of(name), *stored) : trainer->state();
  }
  if (stored) stored->refuse_extra(stored->rest(), kRemedy);
  // Even with no file, since the other processes learn here what the first one found.
  for (const auto& [name, trainer] : trainers_) {
    trainer->restore(std::move(states[name]));
  }
}

void Checkpoint::save() {
  if (!trainers_.begin()->second->leads()) return;
  io::TensorFile contents{.metadata = {{detail::kVersionKey, kVersion}}};
  for (const auto& [name, trainer] : trainers_) {
    store(*trainer, prefix_of(name), contents);
  }
  detail::write_finite(file_, std::move(contents), [&] {
    if (const auto now = time_written(file_); now && now != written_) {
      detail::refuse(file_, "another run has written it; give each run a file of its own");
    }
  });
  written_ = time_written(file_);
}

}  // namespace graft::nn
