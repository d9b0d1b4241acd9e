#include "elementwise/chain.hpp"

#include <set>

namespace graft::native {
namespace {

using Action = Schedule::Action;
using Location = Schedule::Location;

class Linker {
 public:
  Linker(const Schedule& schedule, const Tiling& tiling, std::span<const Action> computations)
      : schedule_(schedule),
        tiling_(tiling),
        computations_(computations),
        is_whole_block_(schedule.locations.size()) {
    is_whole_block_[schedule.result] = true;
    for (const Action& action : schedule.each_box) {
      if (action.kind != Action::Kind::compute) is_whole_block_[action.result] = true;
    }
  }

  std::vector<Link> links() const {
    std::vector<Link> links;
    links.reserve(computations_.size());
    for (std::size_t i = 0; i < computations_.size(); ++i) {
      links.push_back(link_of(i));
    }
    if (schedule_.chain.sum_lanes == 0) return links;
    const bool squares_last = links.back().kind == Link::Kind::square && !links.back().loads;
    if (squares_last) links.pop_back();
    links.back().use = squares_last ? Link::Use::sum_of_squares : Link::Use::sum;
    links.back().result = {.entry = static_cast<std::uint32_t>(schedule_.result)};
    return links;
  }

  /// Empty if the links have more than one temporary value.
  std::vector<LinkForm> forms_of(std::span<const Link> links) const {
    std::vector<LinkForm> forms;
    std::set<std::uint32_t> temporaries;
    for (std::size_t i = 0; i < links.size(); ++i) {
      const Link& link = links[i];
      LinkForm form{link.kind, {}, target_of(link)};
      for (std::size_t j = 0; j < as_linked(i).arity; ++j) {
        form.from[j] = source_of(link, j);
      }
      if (form.to == LinkForm::To::kept) temporaries.insert(link.result.entry);
      forms.push_back(form);
    }
    if (temporaries.size() > 1) forms.clear();
    return forms;
  }

  /// In bytes.
  Index row_step(std::size_t location) const {
    const Schedule::Chain& chain = schedule_.chain;
    const std::size_t inner = tiling_.rank() - 1;
    if (!is_seen_outside(location)) return 0;
    if (is_operand(location)) return tiling_.stride(inner - 1, location) * chain.bytes;
    const bool holds_sums = chain.sum_lanes > 0 && location == schedule_.result;
    return (holds_sums ? chain.sum_lanes : tiling_.box_extent(inner)) * chain.bytes;
  }

 private:
  static LinkForm::From source_of(const Link& link, std::size_t argument) {
    using enum LinkForm::From;
    if (!link.loads && argument == link.held) return held;
    if (((link.singles >> argument) & 1) != 0) return single;
    return link.arguments[argument].offset_mask == 0 ? kept : row;
  }

  static LinkForm::To target_of(const Link& link) {
    using enum LinkForm::To;
    if (link.use == Link::Use::none) return held;
    if (link.use == Link::Use::store) return link.result.offset_mask == 0 ? kept : row;
    return link.use == Link::Use::sum ? sum : sum_of_squares;
  }

  bool is_operand(std::size_t location) const {
    return schedule_.locations[location].kind == Location::Kind::operand;
  }

  /// Whether a value that is left here outlives the chain.
  bool is_seen_outside(std::size_t location) const {
    return is_operand(location) || is_whole_block_[location];
  }

  /// The action as a link sees it: a square has one argument, and what commutes comes in the order
  /// that puts the last result first, or else what is no single.
  Action as_linked(std::size_t i) const {
    Action action = computations_[i];
    auto& arguments = action.arguments;
    if (action.link == Link::Kind::multiply && arguments[0] == arguments[1]) {
      action.link = Link::Kind::square;
      action.arity = 1;
    }
    const bool commutes = action.link == Link::Kind::add || action.link == Link::Kind::multiply ||
                          action.link == Link::Kind::multiply_add;
    const auto is_held = [&](std::size_t j) {
      return i > 0 && arguments[j] == computations_[i - 1].result;
    };
    if (commutes && (is_held(1) || is_single(arguments[0]))) {
      std::swap(arguments[0], arguments[1]);
    }
    return action;
  }

  static std::ptrdiff_t reads(const Action& action, std::size_t location) {
    return std::ranges::count(std::span(action.arguments).first(action.arity), location);
  }

  /// Whether anything reads a result but the next link, once.
  bool must_store(std::size_t i) const {
    const std::size_t location = computations_[i].result;
    for (std::size_t later = i + 1; later < computations_.size(); ++later) {
      const Action action = as_linked(later);
      if (reads(action, location) > (later == i + 1 ? 1 : 0)) return true;
      if (action.result == location) return false;
    }
    return is_seen_outside(location);
  }

  /// A value that only links read takes the start of its buffer, again and again.
  Link::Address address_of(std::size_t location) const {
    const bool moves = is_seen_outside(location) && !is_single(location);
    return {static_cast<std::uint32_t>(location), moves ? ~0U : 0};
  }

  bool is_single(std::size_t location) const {
    if (is_operand(location)) {
      return tiling_.stride(tiling_.rank() - 1, location) == 0;
    }
    return schedule_.locations[location].kind == Location::Kind::constant ||
           std::ranges::contains(schedule_.once, location, &Action::result);
  }

  Link link_of(std::size_t i) const {
    const Action action = as_linked(i);
    Link link{.kind = action.link,
              .held = static_cast<std::uint8_t>(action.link == Link::Kind::choose ? 1 : 0),
              .loads = true,
              .use = must_store(i) ? Link::Use::store : Link::Use::none,
              .result = address_of(action.result)};
    for (std::size_t j = 0; j < action.arity; ++j) {
      link.arguments[j] = address_of(action.arguments[j]);
      if (is_single(action.arguments[j])) link.singles |= 1U << j;
      if (link.loads && i > 0 && action.arguments[j] == computations_[i - 1].result) {
        link.held = static_cast<std::uint8_t>(j);
        link.loads = false;
      }
    }
    return link;
  }

  const Schedule& schedule_;
  const Tiling& tiling_;
  std::span<const Action> computations_;
  std::vector<bool> is_whole_block_;  ///< Of the buffers, those that other actions use.
};

}  // namespace

bool has_long_rows(const Tiling& tiling) {
  // On shorter ones, most vectors would take the links alone.
  constexpr Index kLeastWidth = kChainElements / 2;
  const Index rows = tiling.box_extent(tiling.rank() - 2);
  const Index width = tiling.box_extent(tiling.rank() - 1);
  return !tiling.is_crosswise() && rows * width == tiling.box_size() && width >= kLeastWidth;
}

bool has_plain_rows(const Tiling& tiling, std::size_t stream) {
  const Index stride = tiling.stride(tiling.rank() - 1, stream);
  return stride == 0 || stride == 1;
}

bool gains_from_rows(const Tiling& tiling, std::size_t operand_count) {
  const std::size_t inner = tiling.rank() - 1;
  const Index rows = tiling.box_extent(inner - 1);
  for (std::size_t i = 0; i < operand_count; ++i) {
    // A row that repeats is gathered once, and then serves every box.
    const bool repeats_row = rows > 1 && tiling.stride(inner - 1, i) == 0;
    if (has_plain_rows(tiling, i) && !repeats_row && !tiling.is_dense(i) && !tiling.is_uniform(i))
      return true;
  }
  return false;
}

Tiling::Limits limits_for_chain(const Expression& expression, std::size_t operand_count,
                                std::size_t leader, Tiling::Limits usual) {
  // Enough elements to hide what it costs to start a box, and enough boxes to share evenly.
  constexpr Index kMostElements = 16384;
  constexpr Index kLeastBoxes = 32;
  const Index elements = std::min(kMostElements, element_count(expression.shape) / kLeastBoxes);
  if (expression.chain == nullptr || elements <= usual.elements) return usual;
  const Tiling::Limits large{.elements = elements, .axes = 2};
  const Tiling tiling(expression.shape, expression.streams, leader, large);
  if (!has_long_rows(tiling) || tiling.box_size() <= usual.elements) return usual;
  const bool by_rows = gains_from_rows(tiling, operand_count);
  for (std::size_t i = 0; i < operand_count; ++i) {
    if (!tiling.is_dense(i) && !tiling.is_uniform(i) && !(by_rows && has_plain_rows(tiling, i))) {
      return usual;
    }
  }
  return large;
}

void link_actions(Schedule& schedule, const Tiling& tiling, const Machine& machine) {
  std::vector<Action>& actions = schedule.each_box;
  const auto computes = [](const Action& action) { return action.kind == Action::Kind::compute; };
  const auto first = std::ranges::find_if(actions, computes);
  const auto end = std::find_if_not(first, actions.end(), computes);
  const Linker linker(schedule, tiling, {first, end});
  schedule.chain.links = linker.links();
  if (schedule.chain.bytes == sizeof(float)) {
    const ChainRoutine known =
        machine.wide_loops().known_chain(linker.forms_of(schedule.chain.links));
    if (known != nullptr) schedule.chain.routine = known;
  }
  for (std::size_t location = 0; schedule.chain.by_rows && location < schedule.locations.size();
       ++location) {
    const Index step = linker.row_step(location);
    if (step != 0) schedule.chain.row_steps.emplace_back(location, step);
  }
  first->kind = Action::Kind::chain;
  actions.erase(first + 1, end);
}

}  // namespace graft::native
