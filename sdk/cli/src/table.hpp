#pragma once

#include <string>
#include <vector>

namespace graft::cli {

/// Rows of cells.
using Table = std::vector<std::vector<std::string>>;

/// Lines of text, with each column as wide as its widest cell.
std::string aligned(const Table& table);

/// A Markdown table whose heading is the first row. Cells stay plain text.
std::string markdown(const Table& table);

}  // namespace graft::cli
