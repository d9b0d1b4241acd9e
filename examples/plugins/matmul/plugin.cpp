// A matrix product for any strides, on the runtime's threads, with a setting of its own.
#include <graft/plugin.hpp>

struct Matmul : graft::plugin::Backend {
  static constexpr std::array setting_keys{"parallel"};

  explicit Matmul(const graft::plugin::Host& services);

  bool parallel = true;
};

class Gemm : public graft::plugin::Implements<graft::Gemm> {
 public:
  // Query: can it run this problem? The inner loop is fastest where b is column-major.
  static Support supports(const Problem& problem) {
    if (!problem.a.is<float>()) return decline("needs float32");
    if (problem.a.rank() > 2) return decline("takes no batch");
    return accept().preferring(1, {1, 0});
  }

  // Prepare: once for each problem, with no data.
  Gemm(Problem problem, const Matmul& backend) : problem_(std::move(problem)), backend_(&backend) {}

  // Run: many times, from any thread.
  void run(const Call& call) const {
    const std::int64_t rows = problem_.c.shape[0];
    if (backend_->parallel) {
      backend_->host.parallel_for(rows, [&](std::int64_t i, std::size_t) { run_row(call, i); });
      return;
    }
    for (std::int64_t i = 0; i < rows; ++i) {
      run_row(call, i);
    }
  }

 private:
  void run_row(const Call& call, std::int64_t i) const {
    const auto [alpha, beta] = problem_.params;
    const float* a = call.data<const float>(0) + i * problem_.a.strides[0];
    for (std::int64_t j = 0; j < problem_.c.shape[1]; ++j) {
      const float* b = call.data<const float>(1) + j * problem_.b.strides[1];
      float& c = call.data<float>(2)[i * problem_.c.strides[0] + j * problem_.c.strides[1]];
      float sum = 0;
      for (std::int64_t k = 0; k < problem_.a.shape[1]; ++k) {
        sum += a[k * problem_.a.strides[1]] * b[k * problem_.b.strides[0]];
      }
      // With beta at zero, c may hold anything, NaN included.
      c = static_cast<float>(alpha * sum + (beta == 0 ? 0 : beta * c));
    }
  }

  Problem problem_;
  const Matmul* backend_;
};

Matmul::Matmul(const graft::plugin::Host& services) : Backend(services) {
  if (const auto setting = host.setting("parallel")) {
    if (setting->value != "yes" && setting->value != "no") setting->reject("yes or no");
    parallel = setting->value == "yes";
  }
  graft::plugin::offer<Gemm>(*this);
}

GRAFT_PLUGIN_BACKEND("matmul", "1.0.0", Matmul)
