#include "targets.hpp"

namespace graft::test {
namespace {

std::string device_name(const Config& config) {
  return Runtime(config).backend("native").info().devices.at(0).name;
}

}  // namespace

TEST_CASE("the simd setting holds for its own runtime alone") {
  const std::string best = device_name({});
  const Runtime forced(forcing("Scalar"));
  CHECK(forced.backend("native").info().devices.at(0).name.ends_with(" (scalar)"));
  CHECK(device_name({}) == best);
}

TEST_CASE("the widest instruction set is the default") {
#ifdef __x86_64__
  if (static_cast<int>(__builtin_cpu_supports("avx512bw")) != 0) {
    CHECK(device_name({}).ends_with(" (avx512)"));
  } else if (static_cast<int>(__builtin_cpu_supports("avx2")) != 0) {
    CHECK(device_name({}).ends_with(" (avx2)"));
  }
#elifdef __aarch64__
  CHECK(device_name({}).ends_with(" (neon)"));
#endif
}

TEST_CASE("an unknown or absent instruction set is refused with its line and the choices") {
#ifdef __x86_64__
  const std::string word = GENERATE("neon", "avx3000");
#else
  const std::string word = GENERATE("avx2", "avx3000");
#endif
  const Config config = Config::parse("[plugin.native]\nsimd = " + word, "graft.ini");
  CHECK_THROWS_WITH(Runtime(config), ContainsSubstring("graft.ini:2") && ContainsSubstring(word) &&
                                         ContainsSubstring("scalar"));
}

}  // namespace graft::test
