#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/random.hpp>
#include <graft/graph/views.hpp>
#include <numbers>

#include "network/pass.hpp"

namespace graft::nn {
namespace {

/// The standard fixes what the engine gives, but not what a distribution makes of it.
double draw(Initial initial, std::mt19937_64& engine) {
  if (initial.spread == 0) return initial.centre;
  const auto unit = [&] { return static_cast<double>(engine() >> 11) * 0x1p-53; };
  if (initial.kind == Initial::Kind::uniform) {
    return initial.centre + initial.spread * (2 * unit() - 1);
  }
  const double radius = std::sqrt(-2 * std::log(1 - unit()));
  return initial.centre + initial.spread * radius * std::cos(2 * std::numbers::pi * unit());
}

Array drawn(DType dtype, const Shape& shape, Initial initial, std::mt19937_64& engine) {
  Tensor tensor(dtype, shape);
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    using Wide = std::conditional_t<std::is_class_v<T>, float, double>;
    for (T& value : tensor.overwrite<T>()) {
      value = static_cast<T>(static_cast<Wide>(draw(initial, engine)));
    }
  });
  return Array(std::move(tensor));
}

Variable* find(detail::Pass& pass, const std::string& name) {
  const auto found = std::ranges::find(pass.variables, name, &Variable::name);
  return found == pass.variables.end() ? nullptr : &*found;
}

Array variable(detail::Pass& pass, const std::string& name, Role role, const Layout& layout,
               Initial initial) {
  if (const Variable* known = find(pass, name)) {
    detail::expect_fit(*known, layout.dtype, layout.shape);
    return known->value;
  }
  if (!pass.maker) throw ShapeError("the network has no variable " + name);
  pass.variables.push_back({name, role, drawn(layout.dtype, layout.shape, initial, *pass.maker)});
  return pass.variables.back().value;
}

Array next_key(detail::Pass& pass) {
  const Array key = pass.key.has_value() ? pass.key : random::key(0);
  return random::split(key ^ pass.draws++, 1)[0];
}

}  // namespace

std::vector<Array> detail::values_of(const std::vector<Variable>& variables) {
  std::vector<Array> values(variables.size());
  std::ranges::transform(variables, values.begin(), &Variable::value);
  return values;
}

void detail::expect_fit(const Variable& variable, DType dtype, const Shape& shape) {
  if (variable.value.dtype() == dtype && variable.value.shape() == shape) return;
  throw ShapeError(fmt::format("the network's {} is {}, not {}", variable.name,
                               to_string(variable.value), to_string(Layout::dense(dtype, shape))));
}

Scope::Scope(detail::Pass& pass) : pass_(&pass), training_(pass.training) {}

Array Scope::parameter(const std::string& name, DType dtype, const Shape& shape,
                       Initial initial) const {
  if (!is_float(dtype)) {
    throw ShapeError(fmt::format("it needs floats, not {}; cast first", name_of(dtype)));
  }
  // Halves are for storage: their arithmetic is float32, and small updates would be lost in them.
  return variable(*pass_, prefix_ + name, frozen_ ? Role::frozen : Role::trained,
                  Layout::dense(is_half(dtype) ? DType::f32 : dtype, shape), initial);
}

Array Scope::buffer(const std::string& name, DType dtype, const Shape& shape,
                    Initial initial) const {
  return variable(*pass_, prefix_ + name, Role::buffer, Layout::dense(dtype, shape), initial);
}

void Scope::update(const std::string& name, const Array& value) const {
  Variable* known = find(*pass_, prefix_ + name);
  if (!known || known->role != Role::buffer) {
    throw ShapeError("the network has no buffer " + prefix_ + name + " to update");
  }
  detail::expect_fit(*known, value.dtype(), value.shape());
  if (!pass_->maker) known->value = stop_gradient(value);
}

void Scope::adopt(const Variable& variable) const {
  if (pass_->maker == nullptr || find(*pass_, prefix_ + variable.name) != nullptr) return;
  const bool freezes = frozen_ && variable.role == Role::trained;
  pass_->variables.push_back(
      {prefix_ + variable.name, freezes ? Role::frozen : variable.role, variable.value});
}

Array Scope::uniform(const Shape& shape) const {
  // A key is the state of SplitMix64, which each number moves on by this much. So a process skips
  // the numbers of the examples before its own.
  constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15U;
  const detail::Shard& shard = pass_->shard;
  const auto skipped = static_cast<std::uint64_t>(element_count(shape) / shard.count * shard.first);
  return random::uniform(next_key(*pass_) + skipped * kIncrement, shape);
}

Array Scope::normal(const Shape& shape) const {
  const Array radius = sqrt(-2 * log(1 - uniform(shape)));
  return radius * cos(2 * std::numbers::pi * uniform(shape));
}

Array Scope::batch_mean(const Array& x, const Over& over) const {
  return pass_->shard.average(mean(x, over, true));
}

std::int64_t Scope::batch_count(std::int64_t count) const {
  const detail::Shard& shard = pass_->shard;
  return count / shard.count * shard.total;
}

bool Scope::stepping() const { return pass_->stepping; }

Array& Scope::memory(const Array& start) const {
  if (pass_->next_memory == pass_->memory.size()) pass_->memory.push_back(start);
  Array& slot = pass_->memory[pass_->next_memory++];
  if (slot.shape() != start.shape()) {
    throw ShapeError(fmt::format("it remembers {} but needs {}; reset the stepper between batches",
                                 to_string(slot), to_string(start)));
  }
  return slot;
}

Scope Scope::operator/(const std::string& name) const {
  Scope part = *this;
  part.prefix_ += name + ".";
  return part;
}

Scope Scope::frozen() const {
  Scope copy = *this;
  copy.frozen_ = true;
  return copy;
}

Scope Scope::evaluating() const {
  Scope copy = *this;
  copy.training_ = false;
  return copy;
}

}  // namespace graft::nn
