#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace graft {

using Json = nlohmann::ordered_json;

/// Prints a document on one line of stdout. Bytes that are not UTF-8, as in some paths, become
/// U+FFFD.
inline void print_document(const Json& document) {
  std::cout << document.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace graft
