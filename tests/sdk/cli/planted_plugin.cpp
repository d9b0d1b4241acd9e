// A backend with only a plain Gemm, which can be made slow, or wrong for one width of result.
#include <graft/plugin.hpp>
#include <thread>

struct Planted : graft::plugin::Backend {
  static constexpr std::array setting_keys{"wrong_width", "pause_ms"};

  explicit Planted(const graft::plugin::Host& services);

  int number(const char* key) const {
    const auto setting = host.setting(key);
    return setting ? std::stoi(std::string(setting->value)) : 0;
  }

  int wrong_width = number("wrong_width");
  int pause_ms = number("pause_ms");
};

class Gemm : public graft::plugin::Implements<graft::Gemm> {
 public:
  static Support supports(const Problem& problem) {
    return {problem.a.is<float>() && problem.a.rank() == 2 && problem.contiguous(),
            "needs plain float32 matrices"};
  }

  Gemm(Problem problem, const Planted& backend)
      : problem_(std::move(problem)), backend_(&backend) {}

  void run(const Call& call) const {
    const std::int64_t depth = problem_.a.shape[1];
    const std::int64_t width = problem_.c.shape[1];
    auto* c = call.data<float>(2);
    for (std::int64_t at = 0; at < problem_.c.size(); ++at) {
      c[at] = 0;
      for (std::int64_t k = 0; k < depth; ++k) {
        c[at] += call.data<const float>(0)[at / width * depth + k] *
                 call.data<const float>(1)[k * width + at % width];
      }
    }
    if (width == backend_->wrong_width) c[problem_.c.size() - 1] += 0.01F;
    std::this_thread::sleep_for(std::chrono::milliseconds(backend_->pause_ms));
  }

 private:
  Problem problem_;
  const Planted* backend_;
};

Planted::Planted(const graft::plugin::Host& services) : Backend(services) {
  graft::plugin::offer<Gemm>(*this);
}

GRAFT_PLUGIN_BACKEND("planted", "1.0.0", Planted)
