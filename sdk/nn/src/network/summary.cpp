#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/nn/network.hpp>

#include "network/pass.hpp"

namespace graft::nn {
namespace {

using Line = std::array<std::string, 4>;

std::int64_t elements_of(const Network& network, const std::string& prefix, Role role) {
  std::int64_t count = 0;
  for (const Variable& variable : network.variables()) {
    if (variable.role == role && variable.name.starts_with(prefix)) count += variable.value.size();
  }
  return count;
}

/// Such as "[batch,10,24,24]".
std::string batch_shape(const Shape& shape) {
  if (shape.size() < 2) return shape.empty() ? "[]" : "[batch]";
  return fmt::format("[batch,{}]", fmt::join(shape.subrange(1, shape.size()), ","));
}

/// A layer that only wraps another has its scope, and the two make one line.
std::vector<detail::LayerRecord> without_wrapped(const std::vector<detail::LayerRecord>& records) {
  std::vector<detail::LayerRecord> kept;
  for (const detail::LayerRecord& record : records) {
    const auto known = std::ranges::find(kept, record.prefix, &detail::LayerRecord::prefix);
    if (known == kept.end()) {
      kept.push_back(record);
    } else if (known->kind == "function") {
      known->kind = record.kind;
    }
  }
  // The whole network has the last line.
  if (kept.size() > 1) kept.erase(kept.begin());
  return kept;
}

std::string aligned(const std::vector<Line>& lines) {
  std::array<std::size_t, 4> widths{};
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], line[i].size());
    }
  }
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("{:<{}}  {:<{}}  {:<{}}  {:>{}}", line[0], widths[0], line[1], widths[1],
                        line[2], widths[2], line[3], widths[3]);
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string to_string(const Network& network) {
  std::vector<detail::LayerRecord> records;
  detail::Pass pass{.variables = network.variables(), .training = true, .records = &records};
  network.layer()(network.input_, Scope(pass));

  std::vector<Line> lines{{"Layer", "Kind", "Output", "Parameters"},
                          {"", "input", batch_shape(network.input_.shape()), ""}};
  for (const auto& [prefix, kind, output] : without_wrapped(records)) {
    const std::int64_t count =
        elements_of(network, prefix, Role::trained) + elements_of(network, prefix, Role::frozen);
    lines.push_back({prefix.substr(0, prefix.size() - 1), kind, batch_shape(output),
                     count > 0 ? std::to_string(count) : ""});
  }
  const std::int64_t frozen = elements_of(network, "", Role::frozen);
  const std::int64_t total = elements_of(network, "", Role::trained) + frozen;
  return aligned(lines) + fmt::format("{} parameters", total) +
         (frozen > 0 ? fmt::format(", of which {} are frozen\n", frozen) : "\n");
}

}  // namespace graft::nn
