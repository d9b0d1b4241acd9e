// The conformance suite, with trials for a capability that it does not know.
#include <graft/check.hpp>
#include <iostream>

#include "swish.hpp"

namespace check = graft::check;

namespace {

void add_swish_trials(check::Trials& trials) {
  const check::Data data{graft::DType::f32, {5, 67}, check::Values::uniform(-20, 20)};
  trials.add<acme::Swish>({}, {.label = "5x67", .operands = {data, data}, .accuracy = {.ulps = 6}});
}

}  // namespace

int main() try {
  const check::Summary summary = check::run(
      {.plugin = "swish", .config = graft::Config::load(), .more_trials = add_swish_trials});
  for (const check::Outcome& outcome : summary.outcomes) {
    if (outcome.status != check::Status::failed) continue;
    std::cout << outcome.name << ": " << outcome.detail << '\n';
  }
  std::cout << summary.count(check::Status::passed) << " cases passed\n";
  return summary.passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
