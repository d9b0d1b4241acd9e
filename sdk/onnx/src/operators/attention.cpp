#include <cmath>
#include <limits>

#include "operators/table.hpp"

namespace graft::onnx::detail {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

enum Input : std::size_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kLengths };

/// From [batch, sequence, heads * size], if it is that, to [batch, heads, sequence, size].
Array by_head(const Node& node, const Array& x, std::string_view attribute) {
  if (x.rank() == 4) return x;
  expect(x.rank() == 3, "its inputs need three or four axes");
  return swapaxes(reshape(x, {x.extent(0), x.extent(1), node.integer(attribute), -1}), 1, 2);
}

/// The reverse, if `like` has its heads joined.
Array joined_like(const Array& y, const Array& like) {
  if (like.rank() == 4) return y;
  return reshape(swapaxes(y, 1, 2), {y.extent(0), y.extent(2), y.extent(1) * y.extent(3)});
}

/// Keys or values, after the cached ones.
Array with_past(const Node& node, Input input, Input past) {
  const Array fresh = by_head(node, node[input], "kv_num_heads");
  return node.has(past) ? concatenate({node[past], fresh}, 2) : fresh;
}

/// A product in which each head of `shared` serves a run of the heads of `own`.
Array grouped_product(const Array& own, const Array& shared) {
  const Array runs =
      reshape(own, {own.extent(0), shared.extent(1), -1, own.extent(2), own.extent(3)});
  return reshape(matmul(runs, expand_dims(shared, 2)),
                 {own.extent(0), own.extent(1), own.extent(2), shared.extent(3)});
}

/// What is added to the scores: the mask, and minus infinity for the keys that a query cannot see.
Array bias_for(const Node& node, const Array& scores) {
  const std::int64_t queries = scores.extent(2);
  const std::int64_t keys = scores.extent(3);
  Array bias = zeros({keys}, scores.dtype());
  if (node.has(kMask)) {
    const Array& mask = node[kMask];
    Dims missing = Dims::filled(mask.rank(), 0);
    missing[resolve_axis(-1, mask.rank())] = keys - mask.extent(-1);
    bias = cast(mask.dtype() == DType::boolean ? where(mask, 0, kMasked) : mask, scores.dtype());
    bias = pad(bias, Dims::filled(mask.rank(), 0), missing, kMasked);
  }
  const Array key = arange(keys);
  Array position = expand_dims(arange(queries), 1);
  if (node.has(kPastKeys)) position = position + node[kPastKeys].extent(2);
  if (node.has(kLengths)) {
    const Array lengths = along(node[kLengths], 0, 4);
    position = position + lengths - queries;
    bias = where(key < lengths, bias, kMasked);
  }
  const std::int64_t left = node.integer("left_window_size", -1);
  const std::int64_t right = node.flag("is_causal") ? 0 : node.integer("right_window_size", -1);
  if (left >= 0) bias = where(key >= position - left, bias, kMasked);
  return right >= 0 ? where(key <= position + right, bias, kMasked) : bias;
}

Values attend(const Node& node) {
  const Array queries = by_head(node, node[kQueries], "q_num_heads");
  const Array keys = with_past(node, kKeys, kPastKeys);
  const Array values = with_past(node, kValues, kPastValues);
  const double scale = node.real("scale", 1 / std::sqrt(queries.extent(3)));
  const Array scores = grouped_product(queries * scale, swapaxes(keys, 2, 3));
  const double cap = node.real("softcap", 0);
  const Array capped = cap > 0 ? cap * tanh(scores / cap) : scores;
  const Array bias = bias_for(node, scores);
  const Array biased = capped + broadcast_to(bias, scores.shape());
  // A query that sees no key gives zeros.
  const Array blind = all(bias == kMasked, -1, true);
  const Array weights = where(blind, 0, softmax(where(blind, 0, biased)));
  const std::array stages{scores, capped, biased, weights};
  return {joined_like(grouped_product(weights, values), node[kQueries]), keys, values,
          stages.at(node.integer("qk_matmul_output_mode", 0))};
}

Array rotate(const Node& node) {
  const Array x = by_head(node, node[0], "num_heads");
  const std::int64_t given = node.integer("rotary_embedding_dim", 0);
  const std::int64_t size = given == 0 ? x.extent(3) : given;
  const auto angles = [&](std::size_t input) {
    return expand_dims(node.has(3) ? take(node[input], node[3]) : node[input], 1);
  };
  const Array cosines = angles(1);
  const Array sines = angles(2);
  const bool interleaved = node.flag("interleaved");
  const Array real = slice(x, 3, interleaved ? Range{0, size, 2} : Range{0, size / 2});
  const Array imaginary = slice(x, 3, interleaved ? Range{1, size, 2} : Range{size / 2, size});
  const Array turned =
      stack({cosines * real - sines * imaginary, sines * real + cosines * imaginary},
            interleaved ? 4 : 3);
  const Array front = reshape(turned, joined(x.shape().subrange(0, 3), {size}));
  return joined_like(concatenate({front, slice(x, 3, {size})}, 3), node[0]);
}

constexpr Operator kOperators[] = {
    {"Attention",
     {3, 7},
     attend,
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode=0|1|2|3 "
     "right_window_size scale softcap softmax_precision=1|10|16",
     4,
     kMask},
    {"RotaryEmbedding", {3, 4}, rotate, "interleaved num_heads rotary_embedding_dim", 1, 1},
};

}  // namespace

Family attention() { return {"Attention", kOperators}; }

}  // namespace graft::onnx::detail
