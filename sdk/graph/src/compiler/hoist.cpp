#include "compiler/hoist.hpp"

#include <algorithm>
#include <graft/graph/views.hpp>
#include <ranges>

#include "operations/elementwise.hpp"

namespace graft::detail {
namespace {

/// How a term lies in the memory of the one that it rearranges, if that is row-major.
struct Lineage {
  TermId base = 0;
  View view{};
  /// Whether the base is a product, or elementwise work on one, and the term is all of it.
  bool follows_product = false;
};

bool is_map(const Term& term) {
  const auto* computation = term.operation->as<Computation>();
  return computation != nullptr && computation->map_length() > 0;
}

bool is_product(const Term& term) {
  const auto* computation = term.operation->as<Computation>();
  return computation != nullptr && computation->takes_epilogue();
}

class Hoister {
 public:
  Graph run(const Graph& graph) && {
    std::vector<std::size_t> readers(graph.terms.size());
    std::vector<bool> stored(graph.terms.size());
    for (const Term& term : graph.terms) {
      const bool passes_on = is_map(term) || term.operation->as<Rearrangement>() != nullptr;
      for (const TermId input : term.inputs) {
        ++readers[input];
        if (!passes_on) stored[input] = true;
      }
    }
    std::vector<TermId> ids;
    ids.reserve(graph.terms.size());
    for (Term term : graph.terms) {
      term.inputs = renumbered(std::move(term.inputs), ids);
      const bool leads = is_product(term) && readers[ids.size()] == 1;
      const TermId id = is_map(term) ? add_map(std::move(term)) : add(std::move(term), leads);
      // An epilogue ends at a value that another kernel reads. Later work may fuse elsewhere.
      if (stored[ids.size()]) lineages_[id].follows_product = false;
      ids.push_back(id);
    }
    return std::move(builder_).finish(renumbered(graph.results, ids));
  }

 private:
  const Term& at(TermId id) const { return builder_.graph().terms[id]; }

  TermId add(Term term, bool follows_product = false) {
    Lineage lineage{lineages_.size(), {Layout::dense(term.dtype, term.shape)}, follows_product};
    if (const auto* rearrangement = term.operation->as<Rearrangement>()) {
      const Lineage& source = lineages_[term.inputs[0]];
      if (const std::optional<View> view = rearrangement->apply(source.view, term.shape)) {
        const bool is_all = view->size() == source.view.size() && view->size() > 0;
        lineage = {source.base, *view, source.follows_product && is_all};
      }
    }
    const TermId id = builder_.add(std::move(term));
    if (id == lineages_.size()) lineages_.push_back(lineage);
    return id;
  }

  TermId add_map(Term term) {
    const auto follows = [&](TermId input) { return lineages_[input].follows_product; };
    // The latest product is the one that the others' work is ready for.
    std::optional<TermId> lead;
    for (const TermId input : term.inputs) {
      if (follows(input) && (!lead || lineages_[input].base > lineages_[*lead].base)) lead = input;
    }
    if (!lead || lineages_[*lead].base == *lead) return add(std::move(term), lead.has_value());
    const auto can_move = [&](TermId input) {
      return is_literal(*at(input).operation) || lies_like(input, *lead) ||
             (lineages_[*lead].view.contiguous() &&
              lineages_[input].view.reshaped(base_shape(*lead)));
    };
    if (!std::ranges::all_of(term.inputs, can_move)) return add(std::move(term));

    term.shape = base_shape(*lead);
    for (TermId& input : term.inputs) {
      input = lies_like(input, *lead) ? lineages_[input].base : reshaped(input, term.shape);
    }
    return rearranged_like(*lead, add(std::move(term), true));
  }

  Shape base_shape(TermId id) const { return at(lineages_[id].base).shape; }

  bool lies_like(TermId id, TermId lead) const {
    const View& own = lineages_[id].view;
    const View& other = lineages_[lead].view;
    return base_shape(id) == base_shape(lead) && own.strides == other.strides &&
           own.offset == other.offset;
  }

  TermId reshaped(TermId id, const Shape& shape) {
    const Term& source = at(id);
    if (source.shape == shape) return id;
    if (is_literal(*source.operation)) return add({source.operation, {}, source.dtype, shape});
    const Array example = reshape(placeholder(source.dtype, source.shape), shape);
    return add({example.node().operation, {id}, source.dtype, shape});
  }

  /// Does to `base` what was done to the base of `model`.
  TermId rearranged_like(TermId model, TermId base) {
    std::vector<Term> steps;
    for (TermId id = model; id != lineages_[model].base; id = at(id).inputs[0]) {
      steps.push_back(at(id));
    }
    TermId result = base;
    for (const Term& step : std::views::reverse(steps)) {
      result = add({step.operation, {result}, at(base).dtype, step.shape});
    }
    return result;
  }

  GraphBuilder builder_;
  std::vector<Lineage> lineages_;  ///< Of each term so far.
};

}  // namespace

Graph hoist_to_products(const Graph& graph) {
  const auto rearranges_product = [&](const Term& term) {
    return term.operation->as<Rearrangement>() != nullptr &&
           is_product(graph.terms[term.inputs[0]]);
  };
  return std::ranges::any_of(graph.terms, rearranges_product) ? Hoister().run(graph) : graph;
}

}  // namespace graft::detail
