#pragma once

#include <map>

#include "document.hpp"

namespace graft::onnx::detail {

/// All that a model holds and Graft lacks, gathered so that it can be told at once.
class Findings {
 public:
  /// `what` is such as "the operator Det".
  void add(std::string what) { ++counts_[std::move(what)]; }
  /// Notes the type if Graft lacks it.
  void check_type(std::int64_t code);
  /// Finds a node's operator, and notes it or its attributes if Graft lacks them.
  void check_node(NodeRecord& node, std::string_view domain);

  /// Throws UnsupportedError if there is any.
  void report(std::string_view source) const;

 private:
  void check_attribute(const NodeRecord& node, const Attribute& attribute);

  std::map<std::string, std::size_t> counts_;
};

}  // namespace graft::onnx::detail
