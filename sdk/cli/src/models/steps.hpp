#pragma once

#include <graft/graph/program.hpp>

#include "json.hpp"

namespace graft::cli {

/// A step, as `graft explain` and `graft verify` show it.
inline Json json_of(const StepInfo& step) {
  Json declined = Json::array();
  for (const auto& [backend, reason] : step.declined) {
    declined.push_back({{"backend", backend}, {"reason", reason}});
  }
  return {{"capability", step.capability}, {"backend", step.backend},       {"declined", declined},
          {"operands", step.operands},     {"operations", step.operations}, {"labels", step.labels},
          {"transfers", step.transfers},   {"reads_steps", step.producers}};
}

}  // namespace graft::cli
