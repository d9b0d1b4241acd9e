#pragma once

#include "ceilings.hpp"
#include "measure.hpp"

namespace bench {

struct Result {
  const Row* row;
  Measurement measurement;
};

/// Every contender's times and memory, on stderr.
void print_progress(const Result& result);

/// The ratios as a Markdown table, the worst first, or everything as JSON.
void print_report(const std::vector<Result>& results, const Ceilings& ceilings, std::size_t threads,
                  bool json);

}  // namespace bench
