// Graft's ways to do a Problem. Each function takes `x` and `data`.
#pragma once

#include <graft/graph.hpp>
#include <graft/scalar.hpp>

#include "derivatives/problem.hpp"

namespace bench {

enum class Tape { warm, cold };

/// A cold tape is freed before each call.
template <class Function>
Contender scalar_gradient(std::string name, const Problem& problem, Function function,
                          Tape tape = Tape::warm) {
  const auto work = [=](Numbers x, Numbers data, std::span<double> gradient) {
    if (tape == Tape::cold) graft::scalar::release_tapes();
    return graft::scalar::grad([&](const auto& at) { return function(at, data); }, x, gradient);
  };
  return scalar_contender(std::move(name), problem, {work});
}

/// The same generic function, on plain numbers.
template <class Function>
Contender scalar_value(std::string name, const Problem& problem, Function function) {
  const auto work = [=](Numbers x, Numbers data, std::span<double> /*gradient*/) {
    return function(x, data);
  };
  return scalar_contender(std::move(name), problem, {work, false});
}

/// `X` is an Array, or a vector of rank-0 ones.
template <class X>
using ArrayFunction = graft::Array (*)(const X& x, const graft::Array& data);

struct ArrayWay {
  bool symbolic;  ///< Compiled once, or else traced and evaluated at each call.
  bool with_gradient;
};

template <class X>
Contender array_contender(const Context& context, const std::string& form, const Problem& problem,
                          ArrayFunction<X> function, ArrayWay way);

}  // namespace bench
