// The products of Gemm and Convolution again, with an epilogue.
#include <graft/capabilities/fused.hpp>
#include <graft/capabilities/map_walk.hpp>

#include "borrowed.hpp"
#include "program.hpp"

namespace graft::check {
namespace {

/// An epilogue in the making. It computes halves in float32.
struct Epilogue : Draft {
  explicit Epilogue(const Data& result)
      : Draft(result.shape), dtype(result.dtype), product(widened(MapBuilder::input(dtype))) {}

  MapValue residual() { return widened(input(dtype, {})); }

  /// An input that varies only along one axis.
  MapValue along(std::size_t axis) {
    Shape stored = Dims::filled(shape.size(), 1);
    stored[axis] = shape[axis];
    return widened(input(dtype, {}, stored));
  }

  void finish(MapValue value) { output(value.dtype() == dtype ? value : cast(value, dtype)); }

  MapValue widened(MapValue value) { return is_half(dtype) ? cast(value, DType::f32) : value; }

  DType dtype;
  MapValue product;
};

MapValue relu(MapValue x) { return maximum(x, x.like(0)); }

/// An epilogue of a real network. On inputs that are not negative, each gives the size of its
/// terms.
struct Usual {
  std::string_view name;
  MapValue (*apply)(Epilogue& epilogue, std::size_t channels);
};

constexpr Usual kUsual[] = {
    {"bias_relu", [](Epilogue& e, std::size_t axis) { return relu(e.product + e.along(axis)); }},
    {"bias", [](Epilogue& e, std::size_t axis) { return e.product + e.along(axis); }},
    {"bias_residual_relu",
     [](Epilogue& e, std::size_t axis) {
       const MapValue biased = e.product + e.along(axis);
       return relu(biased + e.residual());
     }},
    {"relu", [](Epilogue& e, std::size_t /*axis*/) { return relu(e.product); }},
    {"residual", [](Epilogue& e, std::size_t /*axis*/) { return e.residual() + e.product; }},
    {"scale_shift",
     [](Epilogue& e, std::size_t axis) {
       const MapValue scaled = e.product * e.along(axis);
       return scaled + e.along(axis);
     }},
    {"bias_on_first_axis",
     [](Epilogue& e, std::size_t /*axis*/) { return e.product + e.along(0); }},
    {"identity", [](Epilogue& e, std::size_t /*axis*/) { return e.product; }}};

void add(Trials& trials, const Gemm::Params& /*plain*/, const MapProgram& epilogue, Trial trial) {
  trials.add<FusedGemm>({epilogue}, std::move(trial));
}

void add(Trials& trials, const Convolution::Params& plain, const MapProgram& epilogue,
         Trial trial) {
  trials.add<FusedConvolution>({plain, epilogue}, std::move(trial));
}

template <class C>
void add_fused(Trials& trials, const Borrowed<C>& plain, const Epilogue& epilogue,
               std::string_view name) {
  Trial trial = static_cast<const Trial&>(plain);
  trial.label.append("_").append(name);
  trial.operands.insert(trial.operands.begin() + 2, epilogue.operands.begin(),
                        epilogue.operands.end());
  trial.parameters =
      (std::is_same_v<C, Gemm> ? "" : plain.parameters + ", ") + describe(epilogue.program());
  add(trials, plain.params, epilogue.program(), std::move(trial));
}

template <class C>
void allow_for_epilogue(Borrowed<C>& plain) {
  // Besides the epilogue's own roundings, it gets a half product that is already rounded.
  plain.accuracy.roundings += plain.dtype() == DType::f16 ? 0x1p13 : 2;
  if (plain.dtype() == DType::bf16) plain.accuracy.roundings += 0x1p16;
  plain.accuracy.magnitude = Accuracy::of_sum(1).magnitude;
  // A transform may spread NaN or an infinity, which an epilogue may then make finite.
  if (plain.label.ends_with("_non_finite") && plain.accuracy.allows_transform) {
    plain.operands[0].values = Values{}.with({kNan}, 0.001);
  }
}

/// Gives every usual epilogue to the first product of each dtype and to narrow ones, and
/// one each to the others in turn.
template <class C>
void add_usual(Trials& trials, const std::vector<Borrowed<C>>& products) {
  for (std::size_t i = 0; i < products.size(); ++i) {
    Borrowed<C> plain = products[i];
    const bool gets_all =
        i == 0 || products[i - 1].dtype() != plain.dtype() || plain.label.ends_with("_narrow");
    allow_for_epilogue(plain);
    const Data& result = plain.operands.back();
    for (std::size_t kind = 0; kind < std::size(kUsual); ++kind) {
      if (!gets_all && kind != i % std::size(kUsual) && (plain.coverage != kEverything || kind > 0))
        continue;
      Epilogue epilogue(result);
      epilogue.finish(
          kUsual[kind].apply(epilogue, std::is_same_v<C, Gemm> ? result.shape.size() - 1 : 1));
      Borrowed<C> covered = plain;
      if (kind > 0 && !gets_all)
        covered.coverage &= element_count(result.shape) > 4000 ? kDense : kDense | kLayouts;
      add_fused(trials, covered, epilogue, kUsual[kind].name);
    }
  }
}

/// The last output of a Map, with the product for its first input.
MapValue applied(Epilogue& epilogue, Borrowed<Map> map) {
  std::vector<MapValue> inputs{epilogue.cast(epilogue.product, map.operands[0].dtype)};
  for (const Data& input : std::span(map.operands).subspan(1, map.params.input_count - 1)) {
    inputs.push_back(epilogue.input(input.dtype, input.values));
  }
  map.params.outputs[0] = map.params.outputs[map.params.output_count - 1];
  return splice(epilogue, map.params, inputs);
}

/// Small whole factors make the product exact, and so the result of a random program too.
template <class C>
void add_random(Trials& trials, const typename C::Params& params,
                const std::array<Shape, 3>& shapes) {
  constexpr std::size_t kPrograms = 32;
  const std::vector<Borrowed<Map>> maps = borrow<Map>(add_random_map_trials, trials.seed());
  for (std::size_t i = 0; i < kPrograms; ++i) {
    const DType dtype = i % 4 == 3 ? DType::f64 : DType::f32;
    const Values whole = Values::whole(-2, 2);
    const Borrowed<C> plain{
        {label_of(dtype, "random"),
         {{dtype, shapes[0], whole}, {dtype, shapes[1], whole}, {dtype, shapes[2]}},
         {},
         i % 8 == 0 ? kEverything : kDense,
         "stride 2"},
        params};
    Epilogue epilogue(plain.operands[2]);
    const MapValue last = epilogue.cast(applied(epilogue, maps.at(i)), dtype);
    epilogue.finish(last + epilogue.product);
    add_fused(trials, plain, epilogue, std::to_string(i));
  }
}

/// ReLU6 and its like. Bounds would hide the size of the terms, so these products are exact too.
template <class C>
void add_clipped(Trials& trials, std::string_view label, const typename C::Params& params,
                 const std::array<Shape, 3>& shapes) {
  for (const DType dtype : kFloats) {
    const Values whole = Values::whole(-2, 2);
    const Borrowed<C> plain{
        {label_of(dtype, label),
         {{dtype, shapes[0], whole}, {dtype, shapes[1], whole}, {dtype, shapes[2]}},
         {},
         kDense | kLayouts,
         "stride 2"},
        params};
    Epilogue epilogue(plain.operands[2]);
    Shape bias = Dims::filled(shapes[2].size(), 1);
    bias[1] = shapes[2][1];
    const MapValue sum = epilogue.product + epilogue.input(dtype, whole, bias);
    epilogue.finish(minimum(maximum(sum, sum.like(-1)), sum.like(6)));
    add_fused(trials, plain, epilogue, "clipped");
  }
}

}  // namespace

void add_fused_trials(Trials& trials) {
  std::vector<Borrowed<Gemm>> products = borrow<Gemm>(add_gemm_trials, trials.seed());
  std::erase_if(products, [](const Borrowed<Gemm>& product) {
    return product.params.alpha != 1 || product.params.beta != 0 ||
           product.label.ends_with("/1x1x1");
  });
  add_usual(trials, products);
  add_usual(trials, borrow<Convolution>(add_convolution_trials, trials.seed()));
  add_random<Gemm>(trials, {}, {{{2, 13, 9}, {2, 9, 37}, {2, 13, 37}}});
  // No backend transforms a strided convolution, which would make it inexact.
  add_random<Convolution>(trials, {.window = {.stride = {2, 2}}},
                          {{{2, 3, 9, 11}, {19, 3, 3, 3}, {2, 19, 4, 5}}});
  add_clipped<Gemm>(trials, "13x70x9", {}, {{{13, 9}, {9, 70}, {13, 70}}});
  add_clipped<Convolution>(trials, "depthwise", {.window = {.stride = {2, 2}}, .groups = 19},
                           {{{2, 19, 9, 11}, {19, 1, 3, 3}, {2, 19, 4, 5}}});
}

}  // namespace graft::check
