#include <graft/capabilities/capability.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/joining.hpp>
#include <graft/nn/layers/activations.hpp>
#include <graft/nn/layers/combinators.hpp>
#include <graft/nn/layers/image.hpp>

namespace graft::nn {
namespace {

Array call_part(const Layer& part, const std::string& place, const Array& x, const Scope& scope) {
  return part(x, scope / (part.name().empty() ? place : part.name()));
}

std::vector<Array> call_each(const std::vector<Layer>& branches, const Array& x,
                             const Scope& scope) {
  expect(!branches.empty(), "it needs at least one branch");
  std::vector<Array> results;
  results.reserve(branches.size());
  for (const Layer& branch : branches) {
    results.push_back(call_part(branch, std::to_string(results.size()), x, scope));
  }
  return results;
}

Array merged(const std::vector<Array>& parts, Merging merging) {
  Array result = parts[0];
  for (const Array& part : std::span(parts).subspan(1)) {
    // Broadcasting would hide a branch of the wrong width.
    if (part.shape() != result.shape()) {
      throw ShapeError("its branches need one shape, but give " + to_string(result) + " and " +
                       to_string(part));
    }
    if (merging == Merging::max) {
      result = maximum(result, part);
    } else {
      result = merging == Merging::product ? result * part : result + part;
    }
  }
  return merging == Merging::mean ? result / parts.size() : result;
}

/// The layer under its own kind and name, in a changed scope.
Layer rescoped(const Layer& layer, Scope (Scope::*change)() const) {
  const auto call = [=](const Array& x, const Scope& scope) { return layer(x, (scope.*change)()); };
  return named(layer.name(), {layer.kind(), call});
}

}  // namespace

Layer sequence(std::vector<Layer> layers) {
  return {"sequence", [layers = std::move(layers)](Array x, const Scope& scope) {
            for (std::size_t i = 0; i < layers.size(); ++i) {
              x = call_part(layers[i], std::to_string(i), x, scope);
            }
            return x;
          }};
}

Layer concatenate(std::vector<Layer> branches, std::int64_t axis) {
  return {"concatenate",
          [branches = std::move(branches), axis](const Array& x, const Scope& scope) {
            return graft::concatenate(call_each(branches, x, scope), axis);
          }};
}

Layer merge(std::vector<Layer> branches, Merging merging) {
  return {"merge", [branches = std::move(branches), merging](const Array& x, const Scope& scope) {
            return merged(call_each(branches, x, scope), merging);
          }};
}

Layer residual(Layer body) {
  return {"residual", [body = std::move(body)](const Array& x, const Scope& scope) {
            return merged({x, body(x, scope)}, Merging::sum);
          }};
}

Layer residual(Layer body, Layer shortcut) {
  return {"residual", [body = std::move(body), shortcut = std::move(shortcut)](const Array& x,
                                                                               const Scope& scope) {
            // In this scope, a body's own shortcut would have this one's names.
            const Array y =
                body.kind() == "residual" ? call_part(body, "body", x, scope) : body(x, scope);
            return merged({y, call_part(shortcut, "shortcut", x, scope)}, Merging::sum);
          }};
}

Layer inception(const InceptionFilters& filters) {
  const auto widening = [](std::int64_t before, std::int64_t count, std::int64_t size) {
    return sequence({conv(before, 1), relu(), conv(count, size, {.padding = size / 2}), relu()});
  };
  const Layer pooling = max_pool(3, {.stride = 1, .padding = 1});
  return {"inception", concatenate({sequence({conv(filters.ones, 1), relu()}),
                                    widening(filters.before_threes, filters.threes, 3),
                                    widening(filters.before_fives, filters.fives, 5),
                                    sequence({pooling, conv(filters.pooled, 1), relu()})})};
}

Layer frozen(const Layer& layer) { return rescoped(layer, &Scope::frozen); }

Layer evaluating(const Layer& layer) { return rescoped(layer, &Scope::evaluating); }

}  // namespace graft::nn
