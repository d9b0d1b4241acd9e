// ONNX's own cases for each operator, from Debian's libonnx-testdata. GRAFT_ONNX_CASES names
// another folder of them, and GRAFT_BACKENDS other backends.
#include <algorithm>
#include <cmath>
#include <graft/io.hpp>
#include <graft/onnx.hpp>
#include <iostream>
#include <set>

#include "support/catch.hpp"

namespace {

using namespace graft;
namespace fs = std::filesystem;

/// These cases store bfloat16 as the uint16 of its bits.
Tensor read_as(const fs::path& file, DType dtype) {
  Tensor stored = onnx::read_tensor(file);
  if (dtype != DType::bf16 || stored.dtype() != DType::u16) return stored;
  Tensor halves(dtype, stored.shape());
  std::ranges::copy(stored.read_bytes(), halves.overwrite_bytes().begin());
  return halves;
}

/// By the tolerance of ONNX's own runner. Empty if they agree.
std::string difference(const Tensor& actual, const Tensor& expected) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return to_string(actual.layout()) + " in place of " + to_string(expected.layout());
  }
  if (!is_float(expected.dtype())) {
    return std::ranges::equal(actual.read_bytes(), expected.read_bytes()) ? "" : "integers differ";
  }
  const double relative = expected.dtype() == DType::bf16 ? 0x1p-6 : 1e-3;
  const std::vector<double> got = io::convert(actual, DType::f64).to_vector<double>();
  const std::vector<double> wanted = io::convert(expected, DType::f64).to_vector<double>();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double bound = 1e-7 + relative * std::abs(wanted[i]);
    if (std::isfinite(bound) && std::abs(got[i] - wanted[i]) <= bound) continue;
    return "element " + std::to_string(i) + " is " + std::to_string(got[i]) + ", not " +
           std::to_string(wanted[i]);
  }
  return "";
}

std::string difference_on(const Runtime& runtime, const fs::path& folder) {
  const onnx::Model model = onnx::Model::load(folder / "model.onnx");
  const auto stored = [&](const std::string& kind, std::size_t number, DType dtype) {
    return read_as(folder / "test_data_set_0" / (kind + std::to_string(number) + ".pb"), dtype);
  };
  onnx::NamedArrays inputs;
  for (std::size_t i = 0; const onnx::Port& port : model.inputs()) {
    Array input(stored("input_", i++, port.dtype));
    // Four cases give CastLike one element where they declare twelve. Only its dtype counts.
    if (port.name == "like" && input.size() == 1 && port.shape->size() == 2) {
      input = broadcast_to(input, {*port.shape->at(0).size, *port.shape->at(1).size});
    }
    inputs.emplace(port.name, input);
  }
  const onnx::NamedArrays outputs = onnx::Session(runtime, model).run(inputs);
  std::string differences;
  for (std::size_t i = 0; const onnx::Port& port : model.outputs()) {
    differences += difference(outputs.at(port.name).tensor(), stored("output_", i++, port.dtype));
  }
  return differences;
}

}  // namespace

TEST_CASE("each of ONNX's node cases passes, or is refused by name") {
  const char* chosen = std::getenv("GRAFT_ONNX_CASES");  // NOLINT(concurrency-mt-unsafe)
  const fs::path cases = chosen ? chosen : "/usr/share/libonnx-testdata/data/node";
  const Runtime runtime;
  int passed = 0;
  int refused = 0;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(cases), {})) {
    const std::string name = folder.filename();
    CAPTURE(name);
    try {
      const std::string found = difference_on(runtime, folder);
      CAPTURE(found);
      CHECK(found.empty());
      passed += found.empty() ? 1 : 0;
    } catch (const UnsupportedError& error) {
      CHECK_THAT(error.what(), ContainsSubstring("uses what Graft does not support:\n  ") ||
                                   ContainsSubstring("Dropout in training mode") ||
                                   ContainsSubstring("is ambiguous before opset"));
      ++refused;
    } catch (const Error& error) {
      FAIL_CHECK(error.what());
    }
  }
  std::cout << passed << " cases pass, and " << refused << " are refused\n";
  CHECK(passed >= 700);
}
