#include <fmt/format.h>

#include <graft/capabilities/gemm.hpp>

#include "peers/clblast.hpp"
#include "peers/eigen.hpp"
#include "peers/onednn.hpp"
#include "peers/openblas.hpp"
#include "peers/python.hpp"

namespace bench {
namespace {

struct Product {
  std::int64_t rows, depth, columns;
  std::int64_t batch = 1;
  bool a_transposed = false;
  bool b_transposed = false;

  std::string name() const {
    return fmt::format("gemm {}{} x {} x {}{}{}", batch > 1 ? fmt::format("{} of ", batch) : "",
                       rows, depth, columns, a_transposed ? ", a transposed" : "",
                       b_transposed ? ", b transposed" : "");
  }

  graft::Shape stored(std::int64_t height, std::int64_t width, bool transposed) const {
    if (transposed) std::swap(height, width);
    return batch > 1 ? graft::Shape{batch, height, width} : graft::Shape{height, width};
  }

  GemmWork work() const {
    return {random_tensor(stored(rows, depth, a_transposed), 1),
            random_tensor(stored(depth, columns, b_transposed), 2),
            graft::Tensor::zeros(graft::DType::f32, stored(rows, columns, false)), a_transposed,
            b_transposed};
  }

  double operations() const { return static_cast<double>(2 * batch * rows * depth * columns); }
};

Contender graft_gemm(const graft::Runtime& runtime, const Product& product) {
  const auto set_up = [=] {
    const GemmWork work = product.work();
    const auto gemm = runtime.require<graft::Gemm>();
    const auto multiply = [gemm, a = work.a(), b = work.b(), c = work.c,
                           backend = gemm.prepare(work.a(), work.b(), work.c).backend()] {
      gemm(a, b, c);
      backend.wait();
    };
    return Runner{timed(multiply), values_of(work.c)};
  };
  return {"managed", set_up};
}

/// The backends that wrap a library, beside that library called directly.
void add_wrapped_libraries(const Context& context, Rows& rows) {
  const auto blas = context.runtime_on("blas");
  const auto opencl = context.runtime_on("opencl");
  for (const Product& product : {Product{64, 64, 64}, Product{768, 768, 768}}) {
    if (blas) {
      rows.push_back({.name = product.name() + ", on blas",
                      .graft = {graft_gemm(*blas, product)},
                      .peers = {{"OpenBLAS", [=] { return openblas_gemm(product.work()); }}},
                      .operations = product.operations()});
    }
    if (opencl) {
      rows.push_back(
          {.name = product.name() + ", on opencl",
           .graft = {graft_gemm(*opencl, product)},
           .peers = {{"CLBlast", [=] { return clblast_gemm(*opencl, product.work()); }}}});
    }
  }
}

}  // namespace

void add_gemm_rows(const Context& context, Rows& rows) {
  const Product products[] = {
      {256, 256, 256},
      {512, 512, 512},
      {1024, 1024, 1024},
      {2048, 2048, 2048},
      {64, 2048, 1000},
      {3001, 77, 45},
      {.rows = 700, .depth = 900, .columns = 500, .a_transposed = true},
      {.rows = 700, .depth = 900, .columns = 500, .b_transposed = true},
      {.rows = 16, .depth = 16, .columns = 16, .batch = 4096},
      {.rows = 9, .depth = 31, .columns = 23, .batch = 1000},
  };
  for (const Product& product : products) {
    Row row{.name = product.name(),
            .graft = {graft_gemm(context.runtime, product)},
            .peers = {{"Eigen", [=] { return eigen_gemm(product.work()); }},
                      {"oneDNN", [=] { return onednn_gemm(product.work()); }},
                      {"OpenBLAS", [=] { return openblas_gemm(product.work()); }}},
            .operations = product.operations()};
    if (product.batch > 1) {
      const auto factors = [=] {
        const GemmWork work = product.work();
        return std::vector{work.a(), work.b()};
      };
      row.peers.push_back(
          context.python->contender("PyTorch", {"torch", "matmul", "eager", factors}));
    }
    rows.push_back(std::move(row));
  }
  add_wrapped_libraries(context, rows);
}

}  // namespace bench
