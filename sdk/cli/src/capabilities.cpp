#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/check/survey.hpp>
#include <graft/core/runtime.hpp>

#include "commands.hpp"
#include "describe.hpp"
#include "table.hpp"

namespace graft::cli {
namespace {

struct NamedDType {
  DType dtype;
  std::string_view brief;
};

constexpr NamedDType kDTypes[] = {{DType::f32, "f32"},     {DType::f64, "f64"}, {DType::f16, "f16"},
                                  {DType::bf16, "bf16"},   {DType::i8, "i8"},   {DType::i16, "i16"},
                                  {DType::i32, "i32"},     {DType::i64, "i64"}, {DType::u8, "u8"},
                                  {DType::u16, "u16"},     {DType::u32, "u32"}, {DType::u64, "u64"},
                                  {DType::boolean, "bool"}};

/// What one backend answers about one capability.
struct Support {
  bool offered = false;
  std::vector<NamedDType> accepted{};
  double tolerance = 0;
};

/// With no list of backends from the user, every plugin that loads is worth a column.
Config with_backends_to_show(Config config) {
  if (config.origins.contains("backends")) return config;
  for (const PluginInfo& plugin : graft::check::survey(config)) {
    const bool is_listed = std::ranges::contains(config.backends, plugin.name);
    if (plugin.status == PluginStatus::loaded && !is_listed) config.backends.push_back(plugin.name);
  }
  return config;
}

/// The catalogue, then whatever else the backends offer.
std::vector<std::string> ids_of(const std::vector<Backend>& backends) {
  std::vector<std::string> ids;
  for (const CapabilityInfo& capability : catalogue()) {
    ids.emplace_back(capability.id);
  }
  for (const Backend& backend : backends) {
    for (const OfferedCapability& offered : backend.info().capabilities) {
      if (!std::ranges::contains(ids, offered.id)) ids.push_back(offered.id);
    }
  }
  return ids;
}

/// Nothing if the capability has no meaning for the dtype, or is a third party's.
std::optional<AnyProblem> example_of(std::string_view id, DType dtype) {
  const auto capability = std::ranges::find(catalogue(), id, &CapabilityInfo::id);
  if (capability == catalogue().end() || capability->example == nullptr) return std::nullopt;
  try {
    return AnyProblem::example(*capability, dtype);
  } catch (const ShapeError&) {
    return std::nullopt;
  }
}

Support ask(const Backend& backend, const std::string& id) {
  if (!backend.offers(id)) return {};
  Support support{.offered = true};
  support.tolerance = tolerances(backend.info())[std::string(capability_name(id))];
  for (const NamedDType& candidate : kDTypes) {
    const std::optional<AnyProblem> problem = example_of(id, candidate.dtype);
    if (problem && backend.query(*problem).accepted) support.accepted.push_back(candidate);
  }
  return support;
}

std::string cell_of(const Support& support) {
  if (!support.offered) return "-";
  std::vector<std::string> words;
  words.reserve(support.accepted.size());
  for (const NamedDType& accepted : support.accepted) {
    words.emplace_back(accepted.brief);
  }
  if (words.empty()) words = {"offered"};
  if (words.size() == std::size(kDTypes)) words = {"every dtype"};
  if (support.tolerance != 0) words.push_back(fmt::format("(error {})", support.tolerance));
  return fmt::to_string(fmt::join(words, " "));
}

Table table_of(const std::vector<Backend>& backends) {
  Table table{{"Capability"}};
  for (const Backend& backend : backends) {
    table.front().push_back(backend.name());
  }
  for (const std::string& id : ids_of(backends)) {
    table.push_back({std::string(capability_name(id))});
    for (const Backend& backend : backends) {
      table.back().push_back(cell_of(ask(backend, id)));
    }
  }
  return table;
}

Json document_of(const std::vector<Backend>& backends) {
  Json names = Json::array();
  for (const Backend& backend : backends) {
    names.push_back(backend.name());
  }
  Json rows = Json::array();
  for (const std::string& id : ids_of(backends)) {
    Json offers = Json::object();
    for (const Backend& backend : backends) {
      const Support support = ask(backend, id);
      if (!support.offered) continue;
      Json dtypes = Json::array();
      for (const NamedDType& accepted : support.accepted) {
        dtypes.push_back(name_of(accepted.dtype));
      }
      offers[backend.name()] = {{"dtypes", dtypes}, {"tolerance", support.tolerance}};
    }
    rows.push_back({{"name", capability_name(id)}, {"id", id}, {"backends", offers}});
  }
  return {{"backends", names}, {"capabilities", rows}};
}

}  // namespace

int capabilities(CommandLine& line) {
  const auto& as_markdown = line.flag("markdown", "print the table as Markdown");
  line.parse();
  if (as_markdown && line.json()) throw UsageError("give --markdown or --json, not both");
  const Runtime runtime{with_backends_to_show(line.config())};
  if (line.json()) {
    print_document(document_of(runtime.backends()));
  } else {
    const Table table = table_of(runtime.backends());
    fmt::print("{}", as_markdown ? markdown(table) : aligned(table));
  }
  return 0;
}

}  // namespace graft::cli
