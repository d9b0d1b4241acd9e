// A trial is one problem, with the values to run it on and the error allowed. The suite makes a
// case of it for each way to lay it out and call it.
#pragma once

#include <functional>
#include <graft/capabilities/info.hpp>
#include <graft/capabilities/map_builder.hpp>
#include <optional>
#include <string>

namespace graft::check {

/// How an operand is filled.
struct Values {
  enum class Kind {
    uniform,  ///< From the first of `numbers` to the second.
    whole,    ///< Likewise, but whole numbers, both ends included.
    among,    ///< Any of `numbers`.
    wide,     ///< Both signs and all magnitudes of the dtype, but finite.
    edges,    ///< Its awkward values, NaN included, in every pair with the next operand; then wide.
  };

  Kind kind = Kind::uniform;
  std::vector<double> numbers{-1, 1};
  std::vector<double> rare{};
  double rate = 0;

  static Values uniform(double low, double high) { return {Kind::uniform, {low, high}}; }
  static Values whole(double low, double high) { return {Kind::whole, {low, high}}; }
  static Values among(std::vector<double> choices) { return {Kind::among, std::move(choices)}; }
  static Values wide() { return {Kind::wide}; }
  static Values edges() { return {Kind::edges}; }

  /// Replaces about this share of the elements with `others`, and the last with the first of them.
  Values with(std::vector<double> others, double share) const {
    return {kind, numbers, std::move(others), share};
  }
};

/// One operand of a trial.
struct Data {
  DType dtype;
  Shape shape;
  Values values{};                ///< Unused if it is overwritten.
  std::optional<Shape> stored{};  ///< The smaller shape, if any, that it is broadcast from.
};

/// An operand's elements in row-major order.
using Reals = std::vector<double>;

/// What an error bound is worked out from.
struct Evidence {
  /// An input, or the expected result in the place of an output.
  std::function<Reals(std::size_t operand)> operand;
  /// The result for these parameters and the absolute values of the inputs.
  std::function<Reals(std::span<const std::byte> params)> of_magnitudes;
  /// The trial's own.
  std::span<const std::byte> params;
};

/// The error allowed in a float: the sum of `ulps` and `roundings`. With neither, it is exact, as
/// integers always are. NaN and the infinities must match, and an inexact result may underflow.
struct Accuracy {
  double ulps = 0;
  /// Times the epsilon of the arithmetic, times the element's `magnitude`.
  double roundings = 0;
  /// How many terms each result sums. Their errors add up like a random walk, so this adds its root
  /// to `roundings`. Broadcast terms are equal and err alike, so there it adds the worst case,
  /// half.
  std::int64_t terms = 0;
  /// For each element of the result, the size of the terms that made it.
  std::function<Reals(const Evidence&)> magnitude{};
  /// Whether -0 differs from 0.
  bool signed_zeros = false;
  /// Allows a transform such as Winograd's: a relative error of 1e-5 by norm in float32, and, if
  /// any result is not finite, that others are not either.
  bool allows_transform = false;

  /// For results that each add this many terms, where absolute inputs give their absolute values.
  GRAFT_API static Accuracy of_sum(std::int64_t terms);
};

/// The groups of cases that are made of a trial, to be joined with `|`.
enum Coverage : unsigned {
  kDense = 1,    ///< Row-major: between guard zones, and ending at a protected page.
  kLayouts = 2,  ///< What picks a tuned path: preferred, transposed and constant operands.
  kViews = 4,    ///< Offsets, gaps, negative and zero strides, in place, one shared buffer.
  kThreads = 8,  ///< One kernel, run again on other data, from several threads and as a replay.
  kEverything = kDense | kLayouts | kViews | kThreads,
};

struct Trial {
  /// Such as "float32/13x17x19". It is unique in the capability and needs no quotes in a shell.
  std::string label;
  std::vector<Data> operands;
  Accuracy accuracy{};
  unsigned coverage = kEverything;
  std::string parameters{};  ///< In words, for a failure's report.
};

/// The trials of one run.
class Trials {
 public:
  struct Entry : Trial {
    const CapabilityInfo* capability;
    std::vector<std::byte> params;
    std::vector<Role> roles;
    /// The Map that gives the expected values if the reference lacks the capability, or null.
    MapProgram (*formula)(DType dtype);

    bool only_reads(std::size_t operand) const {
      return operand < roles.size() && roles[operand].access == Access::read;
    }
    std::string name() const { return std::string(capability->name) + "/" + label; }
  };

  explicit Trials(std::uint64_t seed) : seed_(seed) {}

  /// `formula` stands in for one that the descriptor lacks.
  template <class C>
  void add(const typename C::Params& params, Trial trial, MapProgram (*formula)(DType) = nullptr) {
    const std::span<const std::byte> bytes = params_bytes<C>(params);
    entries_.push_back({std::move(trial),
                        &info_of<C>,
                        {bytes.begin(), bytes.end()},
                        info_of<C>.roles(&params),
                        formula});
    if constexpr (requires { &C::formula; }) entries_.back().formula = formula_program<C>;
  }

  /// For generators that draw problems at random.
  std::uint64_t seed() const { return seed_; }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::uint64_t seed_;
  std::vector<Entry> entries_;
};

}  // namespace graft::check
