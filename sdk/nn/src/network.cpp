#include <fmt/format.h>

#include <algorithm>
#include <graft/graph/program.hpp>
#include <graft/nn/network.hpp>
#include <random>

namespace graft::nn {
namespace {

/// The standard fixes what the engine gives, but not what a distribution makes of it.
Array drawn(const Layout& layout, Initial initial, std::mt19937_64& engine) {
  if (!is_float(layout.dtype)) throw ShapeError("a parameter needs a float dtype");
  const Tensor tensor(layout);
  visit_dtype(layout.dtype, [&]<class T>(std::type_identity<T>) {
    using Wide = std::conditional_t<std::is_class_v<T>, float, double>;
    for (T& value : tensor.overwrite<T>()) {
      const double unit = static_cast<double>(engine() >> 11) * 0x1p-53;
      value = static_cast<T>(static_cast<Wide>(initial.low + unit * (initial.high - initial.low)));
    }
  });
  return Array(tensor.freeze());
}

void expect_fit(const std::string& name, const Array& parameter, DType dtype, const Shape& shape) {
  if (parameter.dtype() == dtype && parameter.shape() == shape) return;
  throw ShapeError(fmt::format("the parameter {} is {}, but {} is needed", name,
                               to_string(parameter), to_string(Layout::dense(dtype, shape))));
}

}  // namespace

Network::Network(Layer layer, const Array& batch, std::uint64_t seed) : layer_(std::move(layer)) {
  std::mt19937_64 engine(seed);
  const Scope::Source make = [&](const std::string& name, const Layout& layout, Initial initial) {
    const std::size_t position = std::ranges::find(names_, name) - names_.begin();
    if (position == names_.size()) {
      parameters_.push_back(drawn(layout, initial, engine));
      names_.push_back(name);
    }
    expect_fit(name, parameters_[position], layout.dtype, layout.shape);
    return parameters_[position];
  };
  layer_(placeholder(batch.dtype(), batch.shape()), Scope(make));
}

Array Network::apply(const std::vector<Array>& parameters, const Array& x) const {
  check(parameters);
  const Scope::Source find = [&](const std::string& name, const Layout& layout,
                                 Initial /*initial*/) {
    const std::size_t position = std::ranges::find(names_, name) - names_.begin();
    if (position == names_.size()) throw ShapeError("the network has no parameter " + name);
    expect_fit(name, parameters[position], layout.dtype, layout.shape);
    return parameters[position];
  };
  return layer_(x, Scope(find));
}

void Network::set_parameters(std::vector<Array> parameters) {
  check(parameters);
  parameters_ = std::move(parameters);
}

void Network::check(const std::vector<Array>& parameters) const {
  if (parameters.size() != names_.size()) {
    throw ShapeError(
        fmt::format("the network has {} parameters, not {}", names_.size(), parameters.size()));
  }
  for (std::size_t i = 0; i < names_.size(); ++i) {
    expect_fit(names_[i], parameters[i], parameters_[i].dtype(), parameters_[i].shape());
  }
}

}  // namespace graft::nn
