#include "elementwise/evaluator.hpp"

#include "loops/workspace.hpp"

namespace graft::native {

using Action = Schedule::Action;

Evaluator::Evaluator(const Schedule& schedule, const Tiling& tiling, const graft_buffer* operands,
                     std::byte* buffers)
    : schedule_(schedule), tiling_(tiling), operands_(operands) {
  using Kind = Schedule::Location::Kind;
  for (std::size_t i = 0; i < schedule.locations.size(); ++i) {
    const Schedule::Location& location = schedule.locations[i];
    if (location.kind == Kind::operand) {
      addresses_[i] = plugin::address_of<std::byte>(operands[i]);
    } else if (location.kind == Kind::buffer) {
      addresses_[i] = buffers + location.where;
    } else {
      addresses_[i] = reinterpret_cast<std::byte*>(const_cast<std::uint64_t*>(&location.where));
    }
  }
  const PlaneCopy fill{1, tiling.box_size(), {0, 1}, {0, 0}};
  for (const Action& action : schedule.once) {
    if (action.kind == Action::Kind::compute) {
      compute(action, 1);
    } else {
      action.copy(fill, addresses_[action.result], addresses_[action.arguments[0]]);
    }
  }
}

/// `elements` count from the start of the box. Those past its end are most likely the next box's.
/// Unless this is inlined, GCC finds that it has no effect and drops the call.
[[gnu::always_inline]] inline void Evaluator::prefetch(Range elements) const {
  constexpr int kSecondCache = 2;
  for (const std::size_t i : schedule_.prefetched_operands) {
    const Index bytes = schedule_.operand_bytes[i];
    for (Index at = elements.first * bytes; at < elements.last * bytes; at += kCacheLine) {
      __builtin_prefetch(addresses_[i] + at, 0, kSecondCache);
    }
  }
}

const void* Evaluator::evaluate(const Box& box) {
  for (const std::size_t i : schedule_.moving_operands) {
    addresses_[i] = plugin::address_of<std::byte>(operands_[i]) +
                    tiling_.offset(box, i) * schedule_.operand_bytes[i];
  }
  const bool prefetches = !schedule_.prefetched_operands.empty();
  const Index share = prefetches ? divide_up(box.size, std::ssize(schedule_.each_box)) : 0;
  Index ahead = box.size;
  for (const Action& action : schedule_.each_box) {
    if (prefetches) prefetch({ahead, ahead + share});
    ahead += share;
    if (action.kind == Action::Kind::compute) {
      compute(action, box.size);
    } else if (action.kind == Action::Kind::chain) {
      follow_chain(box);
    } else if (action.kind == Action::Kind::gather) {
      gather(action, box);
    } else if (action.kind == Action::Kind::scatter) {
      transfer(action, box);
    } else if (action.kind == Action::Kind::move) {
      move(action, box);
    } else {
      count(action, box);
    }
  }
  last_extent_ = box.extent;
  return addresses_[schedule_.result];
}

void Evaluator::compute(const Action& action, Index count) {
  action.loop(addresses_[action.result], addresses_[action.arguments[0]],
              addresses_[action.arguments[1]], addresses_[action.arguments[2]], count);
}

void Evaluator::follow_chain(const Box& box) {
  const Schedule::Chain& chain = schedule_.chain;
  const std::size_t inner = tiling_.rank() - 1;
  const Index rows = chain.by_rows ? box.extent[inner - 1] : 1;
  const ChainJob job{chain.links.data(), std::to_address(chain.links.end()), addresses_.data(),
                     chain.by_rows ? box.extent[inner] : box.size};
  for (Index row = 1; row <= rows; ++row) {
    chain.routine(job);
    // After the last row, the addresses go back to the first.
    for (const auto& [location, step] : chain.row_steps) {
      addresses_[location] += row < rows ? step : step * (1 - rows);
    }
  }
}

void Evaluator::gather(const Action& action, const Box& box) {
  const Gathered now{addresses_[action.stream], addresses_[action.result]};
  Gathered& last = gathered_[action.stream];
  if (box.extent == last_extent_ && now.from == last.from && now.to == last.to) return;
  last = now;
  transfer(action, box);
}

void Evaluator::transfer(const Action& action, const Box& box) {
  const std::size_t inner = tiling_.rank() - 1;
  PlaneCopy copy{box.extent[inner - 1],
                 box.extent[inner],
                 {box.extent[inner], 1},
                 {tiling_.stride(inner - 1, action.stream), tiling_.stride(inner, action.stream)}};
  const bool gathers = action.kind == Action::Kind::gather;
  if (!gathers) std::swap(copy.target, copy.source);
  tiling_.for_each_plane(box, action.stream, [&](Index offset, Index position) {
    std::byte* const block = addresses_[action.result] + position * action.bytes;
    std::byte* const operand = addresses_[action.stream] + offset * action.bytes;
    action.copy(copy, gathers ? block : operand, gathers ? operand : block);
  });
}

void Evaluator::move(const Action& action, const Box& box) {
  const std::size_t inner = tiling_.rank() - 1;
  const auto strides_of = [&](std::size_t stream) {
    return PlaneCopy::Strides{tiling_.stride(inner - 1, stream), tiling_.stride(inner, stream)};
  };
  action.copy({box.extent[inner - 1], box.extent[inner], strides_of(action.stream),
               strides_of(action.result)},
              addresses_[action.stream], addresses_[action.result]);
}

void Evaluator::count(const Action& action, const Box& box) {
  const std::size_t inner = tiling_.rank() - 1;
  const Index origin = tiling_.offset(box, action.stream);
  const Index row_stride = tiling_.stride(inner - 1, action.stream);
  const Index stride = tiling_.stride(inner, action.stream);
  const Index rows = box.extent[inner - 1];
  const Index width = box.extent[inner];
  tiling_.for_each_plane(box, action.stream, [&](Index offset, Index position) {
    Index* next = reinterpret_cast<Index*>(addresses_[action.result]) + position;
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < width; ++i) {
        *next++ = origin + offset + row * row_stride + i * stride;
      }
    }
  });
}

}  // namespace graft::native
