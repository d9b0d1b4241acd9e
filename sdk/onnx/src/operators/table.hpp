// The one table of operators. The check at load, the tracer and the docs all read it.
#pragma once

#include "trace/node.hpp"

namespace graft::onnx::detail {

/// A function from a node to its one output, or to all of them.
class Mapping {
 public:
  template <std::invocable<const Node&> Function>
  constexpr Mapping(Function function) {
    if constexpr (std::is_same_v<std::invoke_result_t<Function, const Node&>, Array>) {
      one_ = function;
    } else {
      all_ = function;
    }
  }

  Values operator()(const Node& node) const { return one_ ? Values{one_(node)} : all_(node); }

 private:
  Array (*one_)(const Node&) = nullptr;
  Values (*all_)(const Node&) = nullptr;
};

inline constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

struct Count {
  constexpr Count(std::size_t exactly) : least(exactly), most(exactly) {}
  constexpr Count(std::size_t from, std::size_t to) : least(from), most(to) {}

  std::size_t least;
  std::size_t most;
};

struct Operator {
  std::string_view name;
  Count inputs;
  Mapping map;
  /// All that it takes, such as "axis mode=constant|edge": any axis, and one of two modes.
  std::string_view attributes{};
  std::size_t outputs = 1;
  /// The first of the inputs that are settings or statistics, which training leaves alone.
  std::size_t settings_from = kAny;
  /// The first opset whose meaning it has.
  std::int64_t since = 1;
  /// Whether `map` may throw UnsupportedError for such a node, so that loading should try it.
  bool (*may_refuse)(const NodeRecord& node) = nullptr;

  /// The values that an attribute may have, of which none stands for any. Nothing if it is unknown.
  std::optional<std::vector<std::string_view>> choices_for(std::string_view attribute) const;
};

struct Family {
  std::string_view title;
  std::span<const Operator> operators;
};

// Each is in the file of its name.
Family activations();
Family arithmetic();
Family attention();
Family constants();
Family control_flow();
Family convolutions();
Family indexing();
Family losses();
Family normalisation();
Family pooling();
Family products();
Family quantisation();
Family recurrent();
Family reductions();
Family resampling();
Family sequences();
Family shapes();

/// Null if Graft lacks it.
const Operator* find_operator(std::string_view name);

}  // namespace graft::onnx::detail
