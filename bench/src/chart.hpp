#pragma once

#include <filesystem>

#include "report.hpp"

namespace bench {

/// Draws each ratio as a dot on its family's line, as SVG. A dot's tooltip names its row.
void write_chart(const std::vector<Result>& results, const std::filesystem::path& file);

}  // namespace bench
