// A product of many doubles and its gradient, in every form that Graft offers.
#include <numeric>

#include "derivatives/contenders.hpp"
#include "derivatives/functions.hpp"
#include "peers/adolc.hpp"
#include "peers/hand_written.hpp"

namespace bench {
namespace {

namespace scalar = graft::scalar;
using graft::Array;
using List = std::vector<Array>;

constexpr auto kTimes = [](const auto& product, const auto& factor) { return product * factor; };
constexpr auto kTimesKeeping = [](const auto& product, const auto& factor) {
  return std::pair(product * factor, product);
};

// These three serve a list of scalars and one of rank-0 arrays.
template <class Range>
NumberOf<Range> from_left(const Range& x) {
  return std::accumulate(x.begin() + 1, x.end(), NumberOf<Range>(x.front()), kTimes);
}

template <class Range>
NumberOf<Range> from_right(const Range& x) {
  const auto step = [](const auto& product, const auto& factor) { return factor * product; };
  return std::accumulate(x.rbegin() + 1, x.rend(), NumberOf<Range>(x.back()), step);
}

/// Each partial product is used twice. Graft always shares; without that this would take 2^n steps.
template <class Range>
NumberOf<Range> with_sharing(const Range& x) {
  const auto step = [](const auto& product, const auto& factor) {
    return (product + product) * (factor * 0.5);
  };
  return std::accumulate(x.begin() + 1, x.end(), NumberOf<Range>(x.front()), step);
}

template <scalar::From kFrom>
constexpr auto kScalarFold =
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes kFrom for one.
    [](const auto& x, Numbers /*data*/) { return scalar::fold(kTimes, 1.0, x, kFrom); };

template <graft::From kFrom>
Array array_fold(const Array& x, const Array& /*data*/) {
  return graft::fold(kTimes, graft::ones({}, x.dtype()), x, kFrom);
}

template <Array (*kProduct)(const List&)>
Array on_list(const List& x, const Array& /*data*/) {
  return kProduct(x);
}

Array array_map_accum(const Array& x, const Array& /*data*/) {
  return graft::map_accum(kTimesKeeping, graft::ones({}, x.dtype()), x).first;
}

/// `make(name, function)` for each form on scalars.
template <class Make>
std::vector<Contender> scalar_forms(const Make& make) {
  return {make("left loop", kLeftProduct),
          make("right loop", [](const auto& x, Numbers /*data*/) { return from_right(x); }),
          make("left fold", kScalarFold<scalar::From::first>),
          make("right fold", kScalarFold<scalar::From::last>),
          make("map_accum", [](const auto& x, Numbers /*data*/) {
            return scalar::map_accum(kTimesKeeping, 1.0, x).first;
          })};
}

void add_scalar_rows(const Problem& problem, Rows& rows) {
  const auto gradients = [&](Tape tape) {
    return scalar_forms(
        [&](const char* name, auto f) { return scalar_gradient(name, problem, f, tape); });
  };
  const Contender by_hand = scalar_contender("hand-written", problem, {product_gradient});
  const Contender recording = adolc_recording(problem, kLeftProduct);
  rows.push_back(
      {.name = problem.row_name("gradient on scalars"),
       .graft = gradients(Tape::warm),
       .peers = {by_hand, recording, adolc_replaying(problem, kLeftProduct)},
       .slow = problem.size != 100 && problem.size != 10'000 && problem.size != 1'000'000});
  rows.push_back({.name = problem.row_name("cold gradient on scalars"),
                  .graft = gradients(Tape::cold),
                  .peers = {by_hand, recording},
                  .slow = problem.size != 100'000});
  const auto shared = [](const auto& x, Numbers /*data*/) { return with_sharing(x); };
  rows.push_back({.name = problem.row_name("shared gradient on scalars"),
                  .graft = {scalar_gradient("loop, with 3 operations a factor", problem, shared)},
                  .peers = {by_hand},
                  .slow = true});
  rows.push_back({.name = problem.row_name("value on scalars"),
                  .graft = scalar_forms(
                      [&](const char* name, auto f) { return scalar_value(name, problem, f); }),
                  .peers = {scalar_contender("hand-written", problem, {product_value, false})},
                  .slow = true});
}

/// The rows on arrays, of the value alone or with the gradient.
struct ArrayRows {
  const Context& context;
  const Problem& problem;
  std::string what;

  template <class X>
  using Forms = std::vector<std::pair<const char*, ArrayFunction<X>>>;

  template <class X>
  std::vector<Contender> both_ways(const Forms<X>& forms) const {
    std::vector<Contender> contenders;
    for (const bool symbolic : {true, false}) {
      for (const auto& [name, function] : forms) {
        contenders.push_back(
            array_contender(context, name, problem, function, {symbolic, what == "gradient"}));
      }
    }
    return contenders;
  }

  Contender peer(const char* title, const char* library, const std::string& form) const {
    return problem.python_peer(context, title, library, what + " " + form);
  }

  Row loop() const {
    return {.name = problem.row_name(what + " of an array loop"),
            .graft = both_ways<Array>({{"left fold", array_fold<graft::From::first>},
                                       {"right fold", array_fold<graft::From::last>},
                                       {"map_accum", array_map_accum}}),
            .peers = {peer("JAX scan", "jax", "left"), peer("JAX reverse scan", "jax", "right")},
            .slow = what != "gradient" || (problem.size != 1000 && problem.size != 1'000'000)};
  }

  Row reduction() const {
    return {.name = problem.row_name(what + " of a reduction"),
            .graft = both_ways<Array>(
                {{"prod", [](const Array& x, const Array& /*data*/) { return prod(x); }}}),
            .peers = {peer("JAX", "jax", "reduction"), peer("PyTorch", "torch", "reduction")},
            .slow = true};
  }

  Row list(const std::string& form, ArrayFunction<List> function) const {
    Row row{.name = problem.row_name(form + " " + what + " of rank-0 arrays"),
            .graft = both_ways<List>({{"list", function}}),
            .peers = {peer("PyTorch", "torch", form + "-list")},
            .slow = what != "gradient" || form != "left" || problem.size > 100};
    // JAX takes seconds to compile even this many.
    if (problem.size <= 100) row.peers.push_back(peer("JAX", "jax", form + "-list"));
    return row;
  }
};

}  // namespace

void add_product_gradient_rows(const Context& context, Rows& rows) {
  for (const std::int64_t size : {100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 50'000'000}) {
    // So near to 1 that every partial product is too.
    const auto inputs = [=] {
      return std::vector{random_doubles({size}, 1, 1 / std::sqrt(size)), random_doubles({1}, 0, 1)};
    };
    const Problem problem{"product", size, inputs};
    add_scalar_rows(problem, rows);
    for (const char* what : {"gradient", "value"}) {
      const ArrayRows arrays{context, problem, what};
      rows.push_back(arrays.loop());
      rows.push_back(arrays.reduction());
      if (size > 1'000'000) continue;
      rows.push_back(arrays.list("left", on_list<from_left<List>>));
      rows.push_back(arrays.list("right", on_list<from_right<List>>));
      rows.push_back(arrays.list("shared", on_list<with_sharing<List>>));
    }
  }
}

}  // namespace bench
