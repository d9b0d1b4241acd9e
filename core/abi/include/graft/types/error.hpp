#pragma once

#include <stdexcept>

/// Marks what crosses a shared library's boundary.
#define GRAFT_API __attribute__((visibility("default")))

namespace graft {

/// The base of every exception that Graft throws. Its text names the cause and, if any, the remedy.
class GRAFT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes, dtypes or parameters that do not fit the operation, on any backend.
class GRAFT_API ShapeError : public Error {
 public:
  using Error::Error;
};

/// A wrong setting, or a listed backend that cannot load.
class GRAFT_API ConfigError : public Error {
 public:
  using Error::Error;
};

/// A valid problem that no backend in question accepts.
class GRAFT_API UnsupportedError : public Error {
 public:
  using Error::Error;
};

/// A backend failed, or a result depends on work that failed.
class GRAFT_API BackendError : public Error {
 public:
  using Error::Error;
};

/// A device has too little memory. It goes on working.
class GRAFT_API OutOfMemoryError : public BackendError {
 public:
  using BackendError::BackendError;
};

/// A device cannot recover.
class GRAFT_API DeviceLostError : public BackendError {
 public:
  using BackendError::BackendError;
};

}  // namespace graft
