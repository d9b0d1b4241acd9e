// A correct plugin in host memory, but for the one fault that its setting plants.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <graft/plugin.hpp>
#include <mutex>
#include <thread>

namespace {

namespace plugin = graft::plugin;

struct Faulty : plugin::Backend {
  static constexpr std::array setting_keys{"fault"};

  explicit Faulty(const plugin::Host& services);
  ~Faulty() {
    if (has("crash_at_unload")) std::raise(SIGSEGV);
  }

  bool has(std::string_view name) const { return fault == name; }

  std::string fault;
};

template <class C>
class Kernel : public plugin::Implements<C> {
 public:
  Kernel(const graft::Problem<C>& prepared, const Faulty& owner)
      : problem(prepared), backend(&owner) {}

  static plugin::Support supports(const graft::Problem<C>& problem, const Faulty& backend) {
    if (backend.has("declines_everything")) return {.reason = "not today"};
    const bool fits = problem.contiguous() || backend.has("ignored_strides");
    return {fits && problem.operands[0].template is<float>(), "needs contiguous float32"};
  }

  bool has(std::string_view fault) const { return backend->has(fault); }

  graft::Problem<C> problem;
  const Faulty* backend;
};

struct Sigmoid : Kernel<graft::Sigmoid> {
  using Kernel::Kernel;

  void run(const Call& call) const {
    auto* x = call.data<float>(0);
    auto* y = call.data<float>(1);
    const std::int64_t count = problem.x.size();
    if (count == 17) misbehave();
    const std::int64_t done = has("wrong_tail") ? count / 8 * 8 : count;
    const double error = error_planted();
    for (std::int64_t i = 0; i < done; ++i) {
      y[i] = static_cast<float>((1 + error) / (1 + std::exp(-double{x[i]})));
    }
    if (has("overrun")) y[count] += 1;
    if (has("underrun")) y[-1] = 0;
    if (has("changed_input") && x != y) x[count / 2] = 0;
    if (has("overread")) {
      [[maybe_unused]] const float beyond = static_cast<const volatile float*>(x)[count];
    }
  }

  void misbehave() const {
    if (has("crash")) std::raise(SIGSEGV);
    if (has("hang")) pause();
    if (has("exit")) _exit(0);
    if (has("throw")) throw std::runtime_error("the flux capacitor is flat");
    if (has("print")) std::puts("chatter");
  }

  double error_planted() const {
    if (has("inaccurate") || has("within_tolerance")) return 1e-6;
    return has("beyond_tolerance") ? 1e-3 : 0;
  }
};

struct LooseSigmoid : Sigmoid {
  using Sigmoid::Sigmoid;
  static constexpr double tolerance = 1e-4;
};

/// Goes by way of a buffer, which two of its faults keep in the kernel.
struct Relu : Kernel<graft::Relu> {
  using Kernel::Kernel;

  void run(const Call& call) const {
    const std::span x(call.data<const float>(0), problem.x.size());
    std::vector<float> input(x.begin(), x.end());
    if (has("kept_input") || has("shared_scratch")) input = through_scratch(input);
    std::ranges::transform(input, call.data<float>(1), [&](float value) {
      return has("dropped_nan") ? std::fmax(value, 0.0F) : std::max(value, 0.0F);
    });
  }

  std::vector<float> through_scratch(const std::vector<float>& input) const {
    std::unique_lock lock(mutex);
    if (scratch.empty() || has("shared_scratch")) scratch = input;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    lock.lock();
    return scratch;
  }

  mutable std::mutex mutex;
  mutable std::vector<float> scratch;
};

/// Prefers b column-major, and asks for a constant one packed that way.
struct Gemm : Kernel<graft::Gemm> {
  using Kernel::Kernel;

  static Support supports(const Problem& problem, const Faulty& backend) {
    if (backend.has("declines_everything") || backend.has("declines_gemm")) return decline("no");
    const bool fits = problem.a.is<float>() && problem.a.rank() == 2 && problem.a.contiguous() &&
                      problem.c.contiguous();
    return fits ? accept().preferring(1, {1, 0}) : decline("needs float32 matrices");
  }

  std::vector<plugin::Packing> packings() const {
    if (!problem.b.constant) return {};
    return {{1, "columns", problem.b.size() * sizeof(float)}};
  }

  void pack(std::size_t /*operand*/, graft_buffer source, graft_buffer packed) const {
    const graft::Operand& b = problem.b;
    const graft::Layout by_column{b.dtype, {b.shape[1], b.shape[0]}, {b.strides[1], b.strides[0]}};
    auto* target = plugin::address_of<float>(packed);
    graft::for_each_offset(has("wrong_packing") ? b : by_column, [&](std::int64_t offset) {
      *target++ = plugin::address_of<const float>(source)[offset];
    });
  }

  void run(const Call& call) const {
    const std::int64_t n = problem.c.shape[1];
    const auto [alpha, beta] = problem.params;
    const bool reads_c = (beta != 0 && !has("ignored_beta")) || has("read_output");
    auto* c = call.data<float>(2);
    for (std::int64_t i = 0; i < problem.c.size(); ++i) {
      c[i] = static_cast<float>(alpha * dot(call, i / n, i % n) + (reads_c ? beta * c[i] : 0));
    }
  }

  float dot(const Call& call, std::int64_t row, std::int64_t column) const {
    const std::int64_t k = problem.a.shape[1];
    graft::Strides strides = problem.b.constant ? graft::Strides{1, k} : problem.b.strides;
    if (has("wrong_preferred_layout") && strides[0] == 1) strides = {problem.b.shape[1], 1};
    // TF32 keeps 10 of the 23 bits of a fraction.
    const std::uint32_t kept = has("reduced_precision") ? ~0U << 13 : ~0U;
    const std::int64_t terms = has("lost_term") && k > 4096 ? k - 1 : k;
    float sum = 0;
    for (std::int64_t i = 0; i < terms; ++i) {
      const auto a = std::bit_cast<std::uint32_t>(call.data<const float>(0)[row * k + i]);
      sum += std::bit_cast<float>(a & kept) *
             call.data<const float>(1)[i * strides[0] + column * strides[1]];
    }
    return sum;
  }
};

/// The position of the largest element of each row.
struct Argmax : Kernel<graft::Reduce> {
  using Kernel::Kernel;

  static Support supports(const Problem& problem, const Faulty& backend) {
    const bool fits = problem.params.reduction == GRAFT_REDUCE_ARGMAX &&
                      problem.params.prologue.instruction_count == 1 &&
                      problem.params.axes << 1 == 1U << problem.y.rank();
    return fits ? Kernel::supports(problem, backend)
                : decline("needs an argmax over the last axis");
  }

  void run(const Call& call) const {
    const std::int64_t length = problem.inputs[0].shape.back();
    for (std::int64_t row = 0; row < problem.y.size(); ++row) {
      const float* x = call.data<const float>(0) + row * length;
      std::int64_t best = 0;
      for (std::int64_t i = 1; i < length && !std::isnan(x[best]); ++i) {
        if (std::isnan(x[i]) || x[i] > x[best] || (x[i] == x[best] && has("last_tie"))) best = i;
      }
      call.data<std::int64_t>(1)[row] = best;
    }
  }
};

Faulty::Faulty(const plugin::Host& services) : Backend(services) {
  if (const auto setting = host.setting("fault")) fault = setting->value;
  if (has("crash_at_load")) std::raise(SIGABRT);
  if (has("offers_nothing")) return;
  if (fault.ends_with("_tolerance")) plugin::offer<LooseSigmoid>(*this);
  plugin::offer<Sigmoid, Relu, Gemm, Argmax>(*this);
}

}  // namespace

GRAFT_PLUGIN_BACKEND("faulty", "1.0.0", Faulty)
