#pragma once

#include "reader/findings.hpp"
#include "reader/tensors.hpp"

namespace graft::onnx::detail {

/// A ModelProto, with names not yet linked and tensors not yet read.
struct Parsed {
  Graph graph;
  std::vector<StoredTensor> tensors;
  Findings findings;
};

/// Throws Malformed, or one of protozero's exceptions.
Parsed parse(std::string_view bytes);

}  // namespace graft::onnx::detail
