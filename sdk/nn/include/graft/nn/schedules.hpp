#pragma once

#include <cstdint>
#include <functional>

namespace graft::nn {

/// The factor on the learning rate after so many steps. It runs on the host, so it causes no
/// recompile. It must depend on nothing else, as a resumed run has only the count to go by.
using Schedule = std::function<double(std::int64_t steps)>;

/// Falls by `factor` each time that `period` steps have passed.
Schedule step_decay(std::int64_t period, double factor);

/// Falls smoothly, by `factor` over any `period` steps.
Schedule exponential_decay(std::int64_t period, double factor);

/// Falls from 1 to `last` along half a cosine over `length` steps, and stays there.
Schedule cosine_decay(std::int64_t length, double last = 0);

/// Rises in a line to reach 1 on the last of `length` steps. Then `rest` starts, if given.
Schedule warm_up(std::int64_t length, Schedule rest = {});

}  // namespace graft::nn
