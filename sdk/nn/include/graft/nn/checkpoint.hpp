// Weights and training state in safetensors files, under PyTorch's names and in its layouts. Every
// write is atomic, and refuses a value that is not finite. Errors are io::FileError.
#pragma once

#include <filesystem>
#include <graft/nn/trainer.hpp>

namespace graft::nn {

/// Writes what PyTorch's `load_state_dict` takes. It will not replace a checkpoint.
void save_weights(const std::filesystem::path& file, const Network& network);

struct LoadOptions {
  std::string prefix{};      ///< What the file has before each name, such as "encoder.".
  bool allow_extra = false;  ///< Whether it may have names there that the network lacks.
};

/// Reads a `state_dict`, or the weights of a checkpoint, and converts floats to the network's
/// dtype. A missing or extra name, or a wrong shape, is an error that leaves the network unchanged.
void load_weights(const std::filesystem::path& file, Network& network,
                  const LoadOptions& options = {});

/// The file in which a run keeps all that it needs to go on to the same bits. With several
/// processes, each makes this object, and only the first reads and writes.
class Checkpoint {
 public:
  /// Resumes the trainer from the file if that exists. If it cannot, it throws and leaves both as
  /// they were. The trainer must outlive this object.
  Checkpoint(std::filesystem::path file, Trainer& trainer)
      : Checkpoint(std::move(file), {{"", &trainer}}) {}
  /// Likewise for several that are trained together, each under its name, as "NAME.0.weight".
  Checkpoint(std::filesystem::path file, std::map<std::string, Trainer*> trainers);

  /// Throws, and leaves the file alone, if something else has written it meanwhile.
  void save();

 private:
  std::filesystem::path file_;
  std::map<std::string, Trainer*> trainers_;
  /// When the version that this object last read or wrote was written.
  std::optional<std::filesystem::file_time_type> written_;
};

}  // namespace graft::nn
