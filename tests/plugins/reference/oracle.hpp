#pragma once

#include <graft/core.hpp>

namespace graft::test {

/// Capability `C` on the reference plugin.
template <class C>
Handle<C> reference() {
  static const Runtime runtime{Config{.backends = {"reference"}, .threads = 1}};
  return runtime.require<C>();
}

}  // namespace graft::test
