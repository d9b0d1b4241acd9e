#pragma once

#include <graft/abi/capability.h>

#include <graft/capabilities/capability.hpp>
#include <span>
#include <string>
#include <vector>

namespace graft::plugin {

/// The answer to a query.
struct Support {
  bool accepted = false;
  std::string reason{};
  std::vector<Axes> preferred{};  ///< By operand; an empty one states no preference.

  /// Adds the order, outermost axis first, in which this operand is served best.
  Support preferring(std::size_t operand, const Axes& order) && {
    if (preferred.size() <= operand) preferred.resize(operand + 1);
    preferred[operand] = order;
    return std::move(*this);
  }
};

/// A contiguous operand in host memory, as a span that knows its shape.
template <class T>
class Elements : public std::span<T> {
 public:
  Elements(T* first, std::size_t count, const Shape& shape)
      : std::span<T>(first, count), shape_(&shape) {}
  const Shape& shape() const { return *shape_; }

 private:
  const Shape* shape_;
};

template <class T>
using In = Elements<const T>;
template <class T>
using Out = Elements<T>;

/// The address of a buffer in host memory.
template <class T>
T* address_of(graft_buffer buffer) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(buffer.memory) + buffer.offset);
}

/// The data of one call, for operands of any dtype and strides, in any memory.
struct Call {
  const graft_buffer* buffers;
  graft_buffer workspace;

  /// Element (0, ..., 0) of an operand in host memory.
  template <class T>
  T* data(std::size_t operand) const {
    return address_of<T>(buffers[operand]);
  }
};

/// A wish to get a constant operand in a format of the kernel's own; see graft_packing.
struct Packing {
  std::size_t operand;
  std::string format;
  std::size_t bytes;
};

/// The base of one way to run capability `C`. An object of the derived class is a prepared kernel.
/// It has one of
///
///     void run(In<float> x, Out<float> y) const;  // other dtypes and strides are declined for it
///     void run(const Call& call) const;
///
/// and, as it needs them,
///
///     static Support supports(const Problem&);    // or (const Problem&, const MyBackend&)
///     explicit Mine(const Problem&);              // or (const Problem&, MyBackend&)
///     std::size_t workspace_bytes() const;
///     std::vector<Packing> packings() const;
///     void pack(std::size_t operand, graft_buffer source, graft_buffer packed) const;
///     static constexpr double tolerance = 1e-3;   // a looser accuracy than the documented one
///
/// Any of them may throw. `run` is called from many threads at once, and should not allocate.
template <class C>
struct Implements {
  using Capability = C;
  using Params = typename C::Params;
  using Problem = graft::Problem<C>;
  using Support = plugin::Support;
  using Call = plugin::Call;
  template <class T>
  using In = plugin::In<T>;
  template <class T>
  using Out = plugin::Out<T>;

  static Support accept() { return {.accepted = true}; }
  static Support decline(std::string reason) { return {.reason = std::move(reason)}; }
};

}  // namespace graft::plugin
