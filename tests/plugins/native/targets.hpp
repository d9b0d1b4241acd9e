#pragma once

#include <cstdlib>
#include <graft/core.hpp>
#include <iostream>

#include "support/catch.hpp"

namespace graft::test {

inline Config forcing(const std::string& target) {
  Config config;
  config.plugins["native"]["simd"] = target;
  return config;
}

/// A config for the tests tagged [each_target], which forces the instruction set that
/// GRAFT_TEST_SIMD names, if any. Nothing if this CPU lacks it.
inline std::optional<Config> config_under_test() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here changes the environment.
  const char* const target = std::getenv("GRAFT_TEST_SIMD");
  if (!target) return Config{};
  try {
    const Runtime runtime(forcing(target));
  } catch (const ConfigError& error) {
    REQUIRE_THAT(error.what(), ContainsSubstring("an instruction set that this CPU has"));
    std::cout << "skipped: this CPU lacks " << target << '\n';
    return std::nullopt;
  }
  return forcing(target);
}

}  // namespace graft::test
