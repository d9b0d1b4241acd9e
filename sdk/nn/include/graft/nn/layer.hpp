#pragma once

#include <functional>
#include <graft/nn/scope.hpp>

namespace graft::nn {

/// A function of a batch, which is axis 0. Any callable of `(Array)` or `(Array, Scope)` is one:
///
///     Layer scaled = [](const Array& x, const Scope& scope) {
///       return x * scope.parameter("gain", x.dtype(), {x.extent(-1)}, Initial::constant(1));
///     };
class Layer {
 public:
  using Function = std::function<Array(const Array&, const Scope&)>;

  template <std::invocable<const Array&, const Scope&> Callable>
    requires(!std::same_as<Callable, Layer>)
  Layer(Callable callable) : function_(std::move(callable)) {}

  template <std::invocable<const Array&> Callable>
    requires(!std::invocable<Callable, const Array&, const Scope&>)
  Layer(Callable callable)
      : function_([callable = std::move(callable)](const Array& x, const Scope& /*scope*/) {
          return callable(x);
        }) {}

  /// `kind` says in summaries and errors what the layer is, such as "dense".
  Layer(std::string kind, Layer layer);

  /// A ShapeError from here names the innermost layer that did not fit, and its input.
  Array operator()(const Array& x, const Scope& scope) const;

  const std::string& kind() const { return kind_; }
  /// Empty unless `named` gave it one.
  const std::string& name() const { return name_; }

 private:
  friend Layer named(std::string name, Layer layer);

  Function function_;
  std::string kind_ = "function";
  std::string name_;
};

/// The layer, known by this name in place of its position in a sequence or among branches. Two
/// layers with one name there share their parameters.
Layer named(std::string name, Layer layer);

}  // namespace graft::nn
