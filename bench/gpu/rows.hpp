#pragma once

#include "row.hpp"

namespace bench {

/// Products, convolutions, other operations, models and training steps on the context's first
/// backend, beside PyTorch. `small` sizes suit a rehearsal with no GPU.
Rows gpu_rows(const Context& context, bool small);

void add_gpu_model_rows(const Context& context, Rows& rows);

/// The bytes that PyTorch's copy within the device reads and writes in a second.
double copy_ceiling(const Context& context, bool small);

}  // namespace bench
