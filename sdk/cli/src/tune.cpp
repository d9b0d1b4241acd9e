#include <fmt/format.h>

#include <algorithm>
#include <graft/capabilities/collective.hpp>
#include <graft/check/survey.hpp>
#include <graft/io/file.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "models/tuner.hpp"

namespace graft::cli {
namespace {

/// The backends that the config names or, if it names none, every one that loads but `reference`.
/// Those that the user did not ask for are optional, so that the file works on other machines.
std::vector<std::string> candidates_of(const Config& config) {
  std::vector<std::string> entries = config.backends;
  const auto add = [&](const std::string& entry) {
    const std::string name = entry.substr(0, entry.find('?'));
    if (!std::ranges::contains(entries, name) && !std::ranges::contains(entries, name + "?"))
      entries.push_back(entry);
  };
  for (const auto& [capability, route] : config.routes) {
    std::ranges::for_each(route, add);
  }
  if (config.origins.contains("backends")) return entries;
  for (const PluginInfo& plugin : graft::check::survey(config)) {
    const bool computes =
        !std::ranges::all_of(plugin.capabilities, [](const OfferedCapability& offered) {
          return offered.id == AllReduce::id || offered.id == Broadcast::id;
        });
    if (plugin.status == PluginStatus::loaded && computes && plugin.name != "reference")
      add(plugin.name + "?");
  }
  return entries;
}

/// A file that is no config is refused before it can be harmed.
std::string text_of_config(const std::filesystem::path& file) {
  Config::from_file(file);
  if (file_size(file) == 0) return {};
  const io::InputFile input(file);
  std::string text(input.size(), '\0');
  input.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

/// A section is an error unless its plugin is installed or listed, so an absent one stays listed.
Routing with_absent_backends(Routing routing, const Config& written) {
  const std::vector<PluginInfo> installed = graft::check::survey(written);
  for (const auto& [name, section] : written.plugins) {
    const bool listed = std::ranges::contains(routing.backends, name + "?");
    if (!listed && !std::ranges::contains(installed, name, &PluginInfo::name))
      routing.backends.push_back(name + "?");
  }
  return routing;
}

std::vector<std::string> comments_on(const Tuning& tuning, const std::string& model,
                                     const Workload& workload, std::size_t threads) {
  constexpr std::size_t kMostInputs = 8;
  std::vector<std::string> lines{
      fmt::format("Measured by graft tune on {}, with threads = {}.", model, threads)};
  for (const auto& [name, array] : workload.inputs) {
    if (lines.size() <= kMostInputs)
      lines.push_back(fmt::format("Input {:.200}: {}", name, to_string(array)));
  }
  for (const Measurement& measurement : tuning.measurements) {
    lines.push_back(to_string(measurement));
  }
  return lines;
}

Json json_of(const Routing& routing) {
  return {{"backends", routing.backends}, {"routes", routing.routes}, {"lower", routing.lower}};
}

Json document_of(const Tuning& tuning, const std::filesystem::path& file) {
  Json document = json_of(tuning.best);
  document["file"] = file.string();
  document["median_ms"] = 1e3 * tuning.best_seconds;
  document["before_ms"] = 1e3 * tuning.measurements[0].seconds;
  for (const Measurement& measurement : tuning.measurements) {
    Json& entry = document["candidates"].emplace_back(json_of(measurement.routing));
    if (measurement.refusal.empty()) {
      entry["median_ms"] = 1e3 * measurement.seconds;
    } else {
      entry["refusal"] = measurement.refusal;
    }
  }
  return document;
}

}  // namespace

int tune(CommandLine& line) {
  const ModelOptions options(line, ModelOptions::Absent::random);
  const auto& file =
      line.path("output", "", "the config file to write, or to change the routing of");
  line.parse();
  if (file.empty()) throw UsageError("--output is missing: the config file to write");
  const Workload workload = options.load();
  options.protect_from(file, workload.model);
  Config config = line.config();
  const bool is_new = !exists(file);
  if (!is_new && !line.config_flags().config) {
    // The routing will run with this file's threads and settings, so it is measured with them.
    ConfigFlags flags = line.config_flags();
    flags.config = file;
    config = Config::load(flags);
  }
  if (!is_new && config.origin_of("backends") == "GRAFT_BACKENDS") {
    throw UsageError(fmt::format(
        "GRAFT_BACKENDS would replace the backends and routes in {}; unset it, or give --backends",
        file.string()));
  }
  std::string text = is_new ? other_settings(config) : text_of_config(file);
  if (!is_directory(absolute(file).parent_path())) {
    throw io::FileError(fmt::format("{}: its folder does not exist", file.string()));
  }

  Tuning tuning = tune_routing(config, candidates_of(config), workload);

  if (!is_new) text = text_of_config(file);  // It may have been edited meanwhile.
  const auto as_loaded = [&] {
    Config written = Config::parse(text, file);
    std::ranges::copy(Config::load({.config = "/dev/null"}).plugin_path,
                      std::back_inserter(written.plugin_path));
    return written;
  };
  if (!as_loaded().plugins.empty()) tuning.best = with_absent_backends(tuning.best, as_loaded());
  const std::size_t threads = Runtime(config).report().config.threads;
  text = with_routing(text, tuning.best, comments_on(tuning, options.file, workload, threads));
  const Runtime proof_that_it_loads(as_loaded());
  io::write_atomically(file, text);

  if (line.json()) {
    print_document(document_of(tuning, file));
  } else {
    fmt::print("{}\n{:.3f} ms, from {:.3f} ms at the start. Wrote {}\n", to_string(tuning.best),
               1e3 * tuning.best_seconds, 1e3 * tuning.measurements[0].seconds, file.string());
  }
  return 0;
}

}  // namespace graft::cli
