#pragma once

#include <graft/plugin/host.hpp>

namespace graft::cuda {

/// The switches of [plugin.cuda].
struct Settings {
  bool tf32 = false;          ///< Lets float32 products round their factors to 10 bits.
  bool deterministic = true;  ///< Keeps to the cuDNN engines that give the same bits at each run.
  bool cudnn = true;          ///< If false, convolutions run on generated kernels.

  /// Throws ConfigError for a value that is neither true nor false.
  explicit Settings(const plugin::Host& host);
};

}  // namespace graft::cuda
