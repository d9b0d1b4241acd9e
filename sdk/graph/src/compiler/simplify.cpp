#include "compiler/simplify.hpp"

#include <cmath>

#include "operations/elementwise.hpp"
#include "transforms/reverse.hpp"

namespace graft::detail {
namespace {

class Simplifier {
 public:
  Graph run(const Graph& graph, GradientStops stops) && {
    std::vector<TermId> ids;
    ids.reserve(graph.terms.size());
    builder_.reserve(graph.terms.size());
    for (Term term : graph.terms) {
      term.inputs = renumbered(std::move(term.inputs), ids);
      const bool stays = stops == GradientStops::keep && is_gradient_stop(*term.operation);
      const std::optional<TermId> simpler = stays ? std::nullopt : simplified(term);
      ids.push_back(simpler ? *simpler : builder_.add(std::move(term)));
    }
    return std::move(builder_).finish(renumbered(graph.results, ids));
  }

 private:
  const Term& at(TermId id) const { return builder_.graph().terms[id]; }

  /// An integer that a double cannot hold is none of the values that the rules ask about.
  std::optional<double> literal(TermId id) const {
    if (!is_literal(*at(id).operation)) return std::nullopt;
    const graft_immediate value = at(id).operation->as<Elementwise>()->immediate;
    return is_float(at(id).dtype) ? value.real : static_cast<double>(value.integer);
  }

  /// Whether adding it changes nothing, or subtracting it: for floats that is one zero only.
  bool is_neutral_zero(TermId id, bool negative) const {
    return literal(id) == 0.0 &&
           (!is_float(at(id).dtype) || std::signbit(*literal(id)) == negative);
  }

  std::optional<TermId> simplified(const Term& term) {
    if (const auto* rearrangement = term.operation->as<Rearrangement>()) {
      const Term& input = at(term.inputs[0]);
      const View dense{Layout::dense(input.dtype, input.shape)};
      if (rearrangement->apply(dense, term.shape) == dense) return term.inputs[0];
    }
    const auto* elementwise = term.operation->as<Elementwise>();
    return elementwise ? simplified(elementwise->opcode, term) : std::nullopt;
  }

  std::optional<TermId> simplified(Opcode opcode, const Term& term) {
    const std::vector<TermId>& in = term.inputs;
    if (opcode == Opcode::add || opcode == Opcode::multiply) {
      for (const std::size_t side : {0, 1}) {
        const bool neutral =
            opcode == Opcode::add ? is_neutral_zero(in[side], true) : literal(in[side]) == 1.0;
        if (neutral) return in[1 - side];
      }
    } else if (opcode == Opcode::subtract && is_neutral_zero(in[1], false)) {
      return in[0];
    } else if (opcode == Opcode::divide) {
      return quotient(term);
    } else if (opcode == Opcode::negate || opcode == Opcode::bit_not) {
      const auto* inner = at(in[0]).operation->as<Elementwise>();
      if (inner && inner->opcode == opcode) return at(in[0]).inputs[0];
    } else if (opcode == Opcode::cast && is_half(term.dtype)) {
      return half_before_widening(term);
    } else if (opcode == Opcode::where && (in[1] == in[2] || literal(in[0]))) {
      return literal(in[0]) == 0.0 ? in[2] : in[1];
    }
    return std::nullopt;
  }

  /// A float32 holds every half, so the way there and back changes none.
  std::optional<TermId> half_before_widening(const Term& narrowing) const {
    const Term& wide = at(narrowing.inputs[0]);
    const auto* inner = wide.operation->as<Elementwise>();
    if (!inner || inner->opcode != Opcode::cast || wide.dtype != DType::f32) return std::nullopt;
    if (at(wide.inputs[0]).dtype != narrowing.dtype) return std::nullopt;
    return wide.inputs[0];
  }

  /// Only a power of two has an exact reciprocal.
  std::optional<TermId> quotient(const Term& term) {
    const std::optional<double> divisor = literal(term.inputs[1]);
    if (divisor == 1.0) return term.inputs[0];
    int exponent = 0;
    constexpr int kNormalInFloat32 = 126;
    if (!divisor || !is_float(term.dtype) || std::abs(std::frexp(*divisor, &exponent)) != 0.5 ||
        std::abs(exponent) > kNormalInFloat32) {
      return std::nullopt;
    }
    const auto reciprocal =
        std::make_shared<Elementwise>(Opcode::constant, graft_immediate{.real = 1 / *divisor});
    const TermId factor = builder_.add({reciprocal, {}, term.dtype, term.shape});
    return builder_.add({std::make_shared<Elementwise>(Opcode::multiply),
                         {term.inputs[0], factor},
                         term.dtype,
                         term.shape});
  }

  GraphBuilder builder_;
};

}  // namespace

Graph simplify(const Graph& graph, GradientStops stops) { return Simplifier().run(graph, stops); }

}  // namespace graft::detail
