#include <graft/command_line.hpp>

#include "chart.hpp"
#include "peers/openblas.hpp"
#include "peers/python.hpp"
#include "report.hpp"

// Declared here, since clang-tidy cannot read g++'s <omp.h>.
extern "C" void omp_set_num_threads(int threads);

namespace {

struct Family {
  std::string_view name;
  void (*add_rows)(const bench::Context& context, bench::Rows& rows);
};

constexpr Family kFamilies[] = {
    {"Activations", bench::add_activation_rows},
    {"Matrix products", bench::add_gemm_rows},
    {"Convolutions", bench::add_convolution_rows},
    {"Other operations", bench::add_operation_rows},
    {"BLAS on vectors", bench::add_vector_rows},
    {"Memory", bench::add_memory_rows},
    {"Product gradients", bench::add_product_gradient_rows},
    {"Other derivatives", bench::add_other_gradient_rows},
    {"Array expressions", bench::add_array_rows},
    {"Training", bench::add_training_rows},
    {"ONNX models", bench::add_model_rows},
};

bench::Rows all_rows(const bench::Context& context) {
  bench::Rows rows;
  for (const Family& family : kFamilies) {
    const std::size_t first = rows.size();
    family.add_rows(context, rows);
    for (bench::Row& row : std::span(rows).subspan(first)) {
      row.family = family.name;
    }
  }
  return rows;
}

int run(graft::CommandLine& line) {
  const auto& only =
      line.text("only", "", "run the rows whose names match this regular expression");
  const auto& seed = line.integer("seed", 1, "of the sizes that rows draw");
  const auto& rounds = line.integer("rounds", 9, "how often each contender is timed");
  const auto& python = line.path("python", "python3", "a Python with torch, jax and numpy");
  const auto& models = line.path("models", "", "the ONNX models that bench/run exports");
  const auto& slow = line.flag("slow", "also run the rows that take much time or memory");
  const auto& chart = line.path("chart", "", "also draw the ratios in this SVG file");
  line.parse();

  const graft::Runtime runtime{line.config()};
  const std::size_t threads = runtime.report().config.threads;
  const bench::Context context{
      runtime.report().config, runtime,
      std::make_shared<bench::PythonPeers>(python, GRAFT_BENCH_WORKER, threads),
      static_cast<std::uint32_t>(seed), models};
  omp_set_num_threads(static_cast<int>(threads));
  bench::set_up_openblas(threads);

  bench::Rows rows = all_rows(context);
  bench::keep_matching(rows, only);
  std::erase_if(rows, [&](const bench::Row& row) { return row.slow && !slow; });
  if (rows.empty()) throw graft::UsageError("those rows run only with --slow");

  const bench::Ceilings ceilings = bench::measure_ceilings(threads);
  std::vector<bench::Result> results;
  for (const bench::Row& row : rows) {
    bench::print_progress(results.emplace_back(bench::Result{&row, bench::measure(row, rounds)}));
  }
  bench::print_report(results, ceilings, threads, line.json());
  if (!chart.empty()) bench::write_chart(results, chart);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-bench", "Times Graft beside its peers.", run}, argc, argv);
}
