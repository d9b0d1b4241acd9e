#pragma once

#include <graft/abi/types.h>
#include <algorithm>
#include <cstring>
#include <string>

namespace graft::detail {

/// A plugin's table at this host's size: missing fields are zero, and extra ones are left out.
template <class Table>
Table read_table(const Table* table) {
  Table copy{};
  if (table) std::memcpy(&copy, table, std::min<std::size_t>(table->size, sizeof(Table)));
  return copy;
}

inline std::string text_or_empty(const char* text) { return text ? text : ""; }

/// Room for a plugin's message, which costs one store until there is one.
struct Message : graft_message {
  Message() { text[0] = '\0'; }

  std::string str() const {
    return text[0] == '\0' ? "no reason given" : std::string(text, strnlen(text, sizeof(text)));
  }
};

}  // namespace graft::detail
