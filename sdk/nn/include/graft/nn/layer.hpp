#pragma once

#include <functional>
#include <graft/graph/array.hpp>

namespace graft::nn {

/// A parameter's first values: uniform between these bounds, or constant if they are equal.
struct Initial {
  double low = 0;
  double high = 0;
};

/// Where a layer gets its parameters. The first use of a network makes them, from the shapes that
/// reach each layer; later uses look them up.
class Scope {
 public:
  using Source =
      std::function<Array(const std::string& name, const Layout& layout, Initial initial)>;

  explicit Scope(const Source& source) : source_(&source) {}

  /// Asking twice for one name gives one parameter.
  Array parameter(const std::string& name, DType dtype, const Shape& shape, Initial initial) const {
    return (*source_)(prefix_ + name, Layout::dense(dtype, shape), initial);
  }

  /// The scope of a part, whose parameters are named "NAME.weight" and so on.
  Scope operator/(const std::string& name) const {
    Scope part = *this;
    part.prefix_ += name + ".";
    return part;
  }

 private:
  const Source* source_;
  std::string prefix_;
};

/// A function of a batch, which is axis 0. Any callable of `(Array)` or `(Array, Scope)` is one:
///
///     Layer scaled = [](const Array& x, const Scope& scope) {
///       return x * scope.parameter("gain", x.dtype(), {x.extent(-1)}, {1, 1});
///     };
class Layer {
 public:
  template <std::invocable<const Array&, const Scope&> Function>
    requires(!std::same_as<Function, Layer>)
  Layer(Function function) : function_(std::move(function)) {}

  template <std::invocable<const Array&> Function>
  Layer(Function function)
      : function_([function = std::move(function)](const Array& x, const Scope& /*scope*/) {
          return function(x);
        }) {}

  Array operator()(const Array& x, const Scope& scope) const { return function_(x, scope); }

 private:
  std::function<Array(const Array&, const Scope&)> function_;
};

}  // namespace graft::nn
