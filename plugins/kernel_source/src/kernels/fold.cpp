// Reductions. The parts of a long row leave their totals in the workspace, for another pass.
#include "kernels/fold.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <graft/kernel_source/generate.hpp>

#include "language/arithmetic.hpp"
#include "language/team.hpp"

namespace graft::kernel_source {
namespace {

constexpr std::string_view kFold = R"(
  const Row at = AT(Row, has_row ? row : 0);
  Total total = total_of(identity, NO_POSITION);
  FOR_EACH_TERM(i) {
    const Term term = AT(Term, i);
    Value value = 0;
    if (IS_INSIDE(at, term)) EVALUATE(value)
    total = combine(total, total_of(value, POSITION));
  }
  ACROSS_TEAM(total, combine)
  if (has_row && member == 0) STORE(at.result + part * part_step, total)
)";

constexpr std::string_view kPlainTotal = R"(
typedef Value Total;
#define total_of(value, position) (value)
#define combine combine_values
#define STORE(offset, total) result[offset] = CONVERT(total);
)";

constexpr std::string_view kPlacedTotal = R"(
typedef struct { Value value; Index position; } Total;
#define NO_POSITION whole_length
DEVICE Total total_of(Value value, Index position) {
  const Total total = {value, position};
  return total;
}
DEVICE Total combine(Total a, Total b) {
  const bool b_is_nan = b.value != b.value;
  const bool tie = a.value == b.value || (a.value != a.value && b_is_nan);
  const bool b_wins = tie ? b.position < a.position : b_is_nan || BEATS(b.value, a.value);
  return total_of(b_wins ? b.value : a.value, b_wins ? b.position : a.position);
}
#define STORE(offset, total) \
  { result[offset] = total.position; best[part * part_step + row] = total.value; }
)";

/// What a pass needs beyond its folding, if it seeks a position.
struct Search {
  std::int64_t whole_length;
  View best{};                      ///< Gets the value at each position found.
  std::optional<View> positions{};  ///< Of the terms, if an earlier pass found them.
};

/// The streams of a folding's expression, whatever its shape.
std::vector<std::string> term_streams(const Folding& folding) {
  const std::vector<std::string> names =
      names_of(folding.expression.streams(Dims::filled(kMaxRank, 1)));
  return folding.window ? with_window(names) : names;
}

void write_terms(KernelWriter& writer, const Folding& folding) {
  const Expression& expression = folding.expression;
  for (std::size_t i = 0; i < expression.inputs.size(); ++i) {
    writer.reads(input_name(i), expression.inputs[i]);
  }
  std::vector<std::string> streams = term_streams(folding);
  writer.walk("Term", folding.terms, streams);
  streams.emplace_back("result");
  writer.walk("Row", folding.rows, streams);
  if (folding.window) {
    write_bounds(writer, *folding.window);
  } else {
    writer.define("IS_INSIDE(a, b)", "true");
  }
  const std::string statements =
      program_text(writer, expression.program, [](const std::string& stream) {
        return element_text(stream, fmt::format("at.{0} + term.{0}", stream));
      });
  writer.define("EVALUATE(value)", fmt::format("{{\n{}    value = {};\n  }}", statements,
                                               output_text(expression.program, 0)));
}

void launch_pass(Planner& planner, const Folding& folding, const Teams& teams,
                 const Search& search) {
  const DType dtype = output_dtype(folding.expression.program, 0);
  KernelWriter writer(planner, "fold");
  write_reduction(writer, folding.reduction, dtype);
  write_terms(writer, folding);
  writer.writes("result", folding.result);
  if (gives_position(folding.reduction)) {
    writer.number("whole_length", search.whole_length);
    writer.writes("best", search.best);
    if (search.positions) writer.reads("positions", *search.positions);
    writer.define("POSITION", search.positions ? "positions[at.input0 + term.input0]" : "i");
    writer.define("BEATS(a, b)", folding.reduction == Reduction::argmin ? "(a < b)" : "(a > b)");
    writer.declare(kPlacedTotal);
  } else {
    writer.define("CONVERT(x)", cast_text(dtype, folding.result.dtype, "(x)"));
    writer.declare(kPlainTotal);
  }
  teams.launch(writer, kFold);
}

/// Makes a stream count the points of an arranged space.
Space counting(Space space, const std::string& stream) {
  std::int64_t step = 1;
  for (Axis& axis : space.axes) {
    axis.steps[stream] = step;
    step *= axis.extent;
  }
  space.origin.erase(stream);
  return space;
}

void plan_passes(Planner& planner, Folding folding, Search search) {
  folding.rows = folding.rows.arranged_for(folding.lead);
  folding.terms = folding.terms.arranged_for(folding.lead);
  const Teams teams =
      Teams(planner.target, folding.rows, folding.terms, folding.lead).cut_long_rows();
  const DType dtype = output_dtype(folding.expression.program, 0);
  const std::int64_t totals = teams.parts() * folding.rows.size();
  const bool seeks_position = gives_position(folding.reduction);
  if (seeks_position) search.best = planner.scratch(dtype, totals);
  if (teams.parts() == 1) {
    launch_pass(planner, folding, teams, search);
    return;
  }
  Folding parts = folding;
  parts.rows = counting(folding.rows, "result");
  parts.result = planner.scratch(seeks_position ? DType::i64 : dtype, totals);
  launch_pass(planner, parts, teams, search);

  const std::string input = input_name(0);
  search.positions = parts.result;
  plan_passes(planner,
              {folding.reduction,
               {identity_program(dtype), {seeks_position ? search.best : parts.result}},
               counting(folding.rows, input),
               {{{teams.parts(), {{input, folding.rows.size()}}}}},
               folding.result,
               input},
              search);
}

/// The number of distinct elements.
std::int64_t stored_size(const View& view) {
  std::int64_t size = 1;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] != 0) size *= view.shape[axis];
  }
  return size;
}

}  // namespace

void plan_fold(Planner& planner, Folding folding) {
  const Search search{folding.terms.size()};
  plan_passes(planner, std::move(folding), search);
}

void plan_sum_of_parts(Planner& planner, const View& first, std::int64_t parts,
                       const View& result) {
  const std::string input = input_name(0);
  plan_fold(planner, {Reduction::sum,
                      {identity_program(first.dtype), {first}},
                      Space::of(result.shape, {{input, first.strides}, {"result", result.strides}}),
                      {{{parts, {{input, result.size()}}}}},
                      result,
                      input});
}

void plan_reduce(Planner& planner, Reduction reduction, const Expression& expression,
                 const View& result) {
  const Shape& shape = expression.inputs[0].shape;
  Streams streams = expression.streams(shape);
  streams["result"] = result.strides;
  const auto largest = std::ranges::max_element(expression.inputs, {}, stored_size);
  Folding folding{reduction, expression, {},
                  {},        result,     input_name(largest - expression.inputs.begin())};
  Space whole = Space::of(shape, streams);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool is_reduced = result.shape[i] == 1;
    if (is_reduced) whole.axes[i].steps.erase("result");
    (is_reduced ? folding.terms : folding.rows).axes.push_back(whole.axes[i]);
  }
  plan_fold(planner, std::move(folding));
}

Plan generate(const Problem<Reduce>& problem, const Target& target) {
  const std::vector<View> views = views_of(problem.operands);
  Planner planner{target};
  plan_reduce(planner, Reduction{problem.params.reduction},
              {problem.params.prologue, {views.begin(), views.end() - 1}}, views.back());
  return planner.plan;
}

}  // namespace graft::kernel_source
