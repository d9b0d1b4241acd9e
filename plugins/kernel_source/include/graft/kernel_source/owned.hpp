#pragma once

#include <memory>

namespace graft::kernel_source {

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

/// A C library's handle, with the function that frees it.
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

}  // namespace graft::kernel_source
