// A row of the benchmark: one piece of work, done by Graft and by its peers.
#pragma once

#include <sys/types.h>
#include <unistd.h>
#include <chrono>
#include <functional>
#include <graft/core/runtime.hpp>

namespace bench {

/// One library's way to do a row's work, set up and ready.
struct Runner {
  /// Does the work so many times, and returns the seconds that took.
  std::function<double(std::int64_t repeats)> time;
  /// What the work gave. It is asked for once, after exactly one repeat.
  std::function<std::vector<float>()> output;
};

struct Contender {
  std::string name;
  std::function<Runner()> set_up;
  /// The process whose memory it uses, started if need be.
  std::function<pid_t()> process = getpid;
};

struct Row {
  std::string name;
  /// Each gets a ratio against the fastest peer. Outputs are compared with the first one's.
  std::vector<Contender> graft;
  std::vector<Contender> peers;
  /// How many calls one repeat makes. Times, operations and bytes are for one call.
  std::int64_t calls = 1;
  /// At most one of the two: it picks the ceiling.
  double operations = 0;
  double bytes = 0;
  /// The relative error by norm at which outputs count as different.
  double tolerance = 1e-5;
  /// Whether it runs only with --slow.
  bool slow = false;
  std::string_view family{};  ///< Its line in the chart.
};

class PythonPeers;

/// What every row is made with.
struct Context {
  graft::Config config;  ///< Its `threads` is resolved, and every peer is held to it.
  graft::Runtime runtime;
  std::shared_ptr<PythonPeers> python;
  std::uint32_t seed = 1;          ///< Of the sizes that rows draw.
  std::filesystem::path models{};  ///< The folder of ONNX models. Without one, they have no rows.

  /// A runtime with these settings on one backend alone, or nothing if that cannot load.
  std::optional<graft::Runtime> runtime_on(const std::string& backend) const;
};

/// Rows are cheap until a contender is set up.
using Rows = std::vector<Row>;
/// Throws UsageError if no name matches the regular expression.
void keep_matching(Rows& rows, const std::string& pattern);

void add_activation_rows(const Context& context, Rows& rows);
void add_gemm_rows(const Context& context, Rows& rows);
void add_convolution_rows(const Context& context, Rows& rows);
void add_operation_rows(const Context& context, Rows& rows);
void add_vector_rows(const Context& context, Rows& rows);
void add_memory_rows(const Context& context, Rows& rows);
void add_product_gradient_rows(const Context& context, Rows& rows);
void add_other_gradient_rows(const Context& context, Rows& rows);
void add_array_rows(const Context& context, Rows& rows);
void add_training_rows(const Context& context, Rows& rows);
void add_model_rows(const Context& context, Rows& rows);

/// A Runner's `time` for work that runs in this process.
template <class Work>
auto timed(Work work) {
  return [work = std::move(work)](std::int64_t repeats) mutable {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < repeats; ++i) {
      work();
      asm volatile("" ::: "memory");  // Inlined work must really repeat.
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

/// Float32 that is uniform in (-scale, scale), and the same for the same arguments.
graft::Tensor random_tensor(const graft::Shape& shape, unsigned seed, float scale = 1);

/// Draws sizes that nobody has tuned for.
class Sizes {
 public:
  /// Each `family` of rows has a sequence of its own.
  Sizes(const Context& context, std::uint32_t family) : state_(context.seed * 1000ULL + family) {}
  /// From `least` to `most`, with every magnitude equally likely.
  std::int64_t operator()(std::int64_t least, std::int64_t most);

 private:
  std::uint64_t state_;
};

/// A Runner's `output`.
inline auto values_of(graft::Tensor tensor) {
  return [tensor = std::move(tensor)] { return tensor.to_vector<float>(); };
}

/// The host memory of a written tensor, for a peer that works on the same allocations as Graft.
inline float* data_of(const graft::Tensor& tensor) {
  return const_cast<float*>(tensor.read<float>().data());
}

}  // namespace bench
