#include <fmt/format.h>

#include <graft/command_line.hpp>

#include "peers/python.hpp"
#include "report.hpp"
#include "rows.hpp"

namespace {

int run(graft::CommandLine& line) {
  const auto& python = line.path("python", "python3", "a Python with torch and numpy");
  const auto& only =
      line.text("only", "", "run the rows whose names match this regular expression");
  const auto& seed = line.integer("seed", 1, "of the sizes that rows draw");
  const auto& models = line.path("models", "", "the ONNX models that torch_models.py writes");
  const auto& small = line.flag("small", "sizes for a rehearsal with no GPU");
  const auto& eager = line.flag("eager", "leave out torch.compile");
  const auto& limit = line.number("seconds", 600, "start no row after this time");
  line.parse();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(limit);

  const graft::Runtime runtime{line.config()};
  const graft::Config& config = runtime.report().config;
  // The bundle's script runs this in the folder of the Python files.
  const auto peers = std::make_shared<bench::PythonPeers>(python, "worker.py", config.threads);
  const bench::Context context{config, runtime, peers, static_cast<std::uint32_t>(seed), models};
  const bench::Ceilings ceilings{.bytes_per_second = bench::copy_ceiling(context, small)};

  bench::Rows rows = bench::gpu_rows(context, small);
  bench::keep_matching(rows, only);
  std::vector<bench::Result> results;
  for (bench::Row& row : rows) {
    std::erase_if(row.peers,
                  [&](const auto& peer) { return eager && peer.name.ends_with("compiled"); });
    // Time on a GPU is scarce, so one row's failure must not cost the others.
    try {
      if (std::chrono::steady_clock::now() > deadline) throw graft::Error("the time is up");
      results.push_back({&row, bench::measure(row, small ? 1 : 5)});
      bench::print_progress(results.back());
    } catch (const std::exception& error) {
      fmt::print("Not measured: {}: {}\n", row.name, error.what());
    }
  }
  bench::print_report(results, ceilings, config.threads, line.json());
  return results.size() == rows.size() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  return graft::run_program({"graft-gpu-bench", "Times a GPU's backend beside PyTorch.", run}, argc,
                            argv);
}
