// What the kernels compute is tested through the opencl plugin.
#include "sources.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::kernel_source;
using test::dense;
using test::over;

namespace {

// The documented names and nothing else, in C++ with no header, which is what NVRTC compiles.
constexpr const char* kPlainCpp = R"(
using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using u64 = unsigned long long; using f32 = float; using f64 = double;
#define KERNEL extern "C" void
#define TAKES_ARGUMENTS const Arguments given
#define ARGUMENTS (&given)
#define DEVICE inline
#define GLOBAL
#define SHARED static
#define UNROLL
#define ALIGNED(bytes) alignas(bytes)
extern unsigned GROUP_ID; extern int LOCAL_ID; void barrier_of_group();
#define BARRIER barrier_of_group()
u32 high_product(u32, u32); u32 bits_of_f32(f32); f32 f32_of_bits(u32);
f32 widen_f16(u16); u16 narrow_f16(f32); f32 divide_f32(f32, f32); f32 sqrt_f32(f32);
#define MATH(T) T fabs(T); T floor(T); T sqrt(T); T exp(T); T log(T); T tanh(T); \
  T pow(T, T); T fmax(T, T); T sin(T); T cos(T); T log1p(T); T expm1(T); T erf(T); T rint(T); \
  T atan2(T, T); T fmod(T, T);
MATH(f32) MATH(f64)
)";

template <class C>
std::set<std::string> sources_of(const Problem<C>& problem) {
  return test::sources_of(problem, {kPlainCpp});
}

template <class C>
std::set<std::string> sources_of(const typename C::Params& params,
                                 const std::vector<Shape>& shapes) {
  return sources_of(dense<C>(params, shapes, {DType::f32}));
}

MapProgram scaling(double factor) {
  MapBuilder builder;
  const MapValue x = builder.input(DType::f32);
  builder.output(x * x.like(factor));
  return builder.program();
}

}  // namespace

TEST_CASE("every kernel compiles as C++, given only what a dialect defines") {
  const std::set<std::string> sources = test::every_source({kPlainCpp});
  REQUIRE(sources.size() > 50);

  const test::ScratchFolder folder;
  std::string command = "'" GRAFT_CXX_COMPILER "' -std=c++17 -fsyntax-only -pedantic-errors";
  for (const std::string& source : sources) {
    command += " '" + folder.write(std::to_string(command.size()) + ".cpp", source).string() + "'";
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): one thread, our own command.
  CHECK(std::system(command.c_str()) == 0);
}

TEST_CASE("a new size, rank, layout or constant is no new program") {
  Problem<Map> strided = dense<Map>(scaling(3), {{5, 7, 9}, {5, 7, 9}}, {DType::f32});
  strided.operands[0].strides = {-1, 0, 11};
  CHECK(sources_of(strided) == sources_of<Map>(scaling(2), {{100}, {100}}));

  CHECK(sources_of<Reduce>(over(Reduction::sum, {1}), {{3, 4}, {3, 1}}) ==
        sources_of<Reduce>(over(Reduction::sum, {0, 2}), {{9000, 5, 700}, {1, 5, 1}}));
  CHECK(sources_of<Softmax>({0}, {{9}, {9}}) ==
        sources_of<Softmax>({1}, {{3, 999, 5}, {3, 999, 5}}));
  CHECK(sources_of<Scan>({0}, {{9}, {9}}) == sources_of<Scan>({1}, {{3, 999'999}, {3, 999'999}}));
  CHECK(sources_of<MaxPool>({{2}}, {{1, 1, 4}, {1, 1, 3}}) ==
        sources_of<MaxPool>({{3, 3}, {{2, 2}}}, {{8, 5, 9, 9}, {8, 5, 4, 4}}));
}

TEST_CASE("one program serves a convolution, both its gradients and a matrix product") {
  const Shape x{2, 8, 9, 9};
  const Shape w{10, 8, 3, 3};
  const Shape y{2, 10, 4, 4};
  const Convolution::Params params{{.stride = {2, 2}}};
  const std::set<std::string> product = sources_of<Gemm>({}, {{20, 30}, {30, 40}, {20, 40}});
  CHECK(product.size() == 1);
  CHECK(sources_of<Convolution>(params, {x, w, y}) == product);
  CHECK(sources_of<ConvolutionDataGradient>(params, {y, w, x}) == product);
  CHECK(sources_of<ConvolutionFilterGradient>(params, {x, y, w}) == product);
}

TEST_CASE("a large Map moves 16 bytes an item, unless an operand's alignment forbids it") {
  Problem<Map> problem = dense<Map>(scaling(2), {{1 << 20}, {1 << 20}}, {DType::f32});
  CHECK(generate(problem, {}).launches.at(0).groups == (1 << 20) / 4 / 256);
  const Problem<Map> halves =
      dense<Map>(identity_program(DType::f16), {{1 << 20}, {1 << 20}}, {DType::f16});
  CHECK(generate(halves, {}).launches.at(0).groups == (1 << 20) / 8 / 256);
  const Problem<Map> odd = dense<Map>(scaling(2), {{(1 << 20) + 3}, {(1 << 20) + 3}}, {DType::f32});
  CHECK(generate(odd, {}).launches.at(0).groups == (1 << 20) / 4 / 256);
  problem.operands[0].alignment = 8;
  CHECK(generate(problem, {}).launches.at(0).groups == (1 << 20) / 256);
}

TEST_CASE("a long sum, softmax or scatter with few rows is shared among many groups") {
  const auto first_groups = [](const auto& problem) {
    return generate(problem, {}).launches.at(0).groups;
  };
  CHECK(first_groups(dense<Reduce>(over(Reduction::sum, {0}), {{1 << 20}, {1}}, {DType::f32})) >
        100);
  CHECK(first_groups(dense<ConvolutionFilterGradient>(
            {}, {{64, 1, 28, 28}, {64, 10, 24, 24}, {10, 1, 5, 5}}, {DType::f32})) > 50);
  CHECK(first_groups(dense<Softmax>({0}, {{1 << 20}, {1 << 20}}, {DType::f32})) > 100);
  const Plan histogram = generate(
      dense<Scatter>({}, {{1 << 24}, {1 << 24}, {100}}, {DType::f32, DType::i32, DType::f32}), {});
  CHECK(std::ranges::find(histogram.launches, "scatter", &Launch::entry)->groups > 100);
}

TEST_CASE("float64 inside a program, and an opcode from the future, are objected to") {
  MapBuilder builder;
  builder.output(builder.cast(builder.cast(builder.input(DType::f32), DType::f64), DType::f32));
  Problem<Map> problem = dense<Map>(builder.program(), {{4}, {4}}, {DType::f32});
  CHECK(objection(problem, {}).empty());
  CHECK(objection(problem, {.dialect = {}, .device_name = "Iris", .has_float64 = false}) ==
        "device \"Iris\" has no float64");
  problem.params.instructions[1].opcode = 200;
  CHECK(objection(problem, {}) == "opcode 200 is unknown");
}
