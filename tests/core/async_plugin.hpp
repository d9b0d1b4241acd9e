// What tests share with the plugin "async", whose device has its own memory and a queue.
#pragma once

#include <graft/capabilities/activation.hpp>

namespace graft::test {

enum class Fault : std::uint32_t { none, at_once, in_queue, device_lost };

struct FaultParams {
  Fault fault = Fault::none;
};

/// Copies x to y, or fails as told. The core has never heard of it.
struct FaultyCopy : Activation<FaultParams> {
  static constexpr std::string_view id = "test.faulty_copy/1";
};

}  // namespace graft::test
