#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graft/capabilities/capability.hpp>
#include <graft/check/suite.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "table.hpp"

namespace graft::cli {
namespace {

using graft::check::Options;
using graft::check::Outcome;
using graft::check::Status;
using graft::check::Summary;

// One fault usually fails many cases, and the first few are the simplest.
constexpr std::size_t kFailuresShown = 3;
// A day: no limit in effect, and still an int of milliseconds.
constexpr double kLongestTimeout = 86400;

/// One word for a POSIX shell.
std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-+,").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) {
    quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  }
  return quoted + "'";
}

/// This run's command, with all that decides how a case goes.
std::string command_of(const Options& options, const ConfigFlags& flags) {
  std::string command = "graft check " + shell_word(options.plugin);
  if (flags.config) command += " --config " + shell_word(flags.config->string());
  if (flags.threads) command += " --threads " + shell_word(*flags.threads);
  if (options.seed != 0) command += fmt::format(" --seed {}", options.seed);
  if (options.timeout != Options{}.timeout) {
    command += fmt::format(" --timeout {}", std::chrono::duration<double>(options.timeout).count());
  }
  return command;
}

std::string rerun(const std::string& command, const Outcome& outcome) {
  return outcome.name.empty() ? command : command + " --case " + shell_word(outcome.name);
}

constexpr std::pair<Status, const char*> kStatuses[] = {{Status::passed, "passed"},
                                                        {Status::failed, "failed"},
                                                        {Status::declined, "declined"},
                                                        {Status::skipped, "skipped"}};

Json document_of(const Summary& summary, const std::string& command) {
  const auto with_counts = [&](Json object, std::string_view capability) {
    for (const auto& [status, name] : kStatuses) {
      object[name] = summary.count(status, capability);
    }
    return object;
  };
  Json document = with_counts({{"plugin", summary.plugin}, {"path", summary.path.string()}}, {});
  document["ok"] = summary.passed();
  document["objections"] = summary.objections();
  document["unchecked"] = summary.unchecked;
  document["capabilities"] = Json::array();
  for (const auto& [id, tolerance] : summary.checked) {
    document["capabilities"].push_back(
        with_counts({{"name", capability_name(id)}, {"tolerance", tolerance}}, id));
  }
  document["failures"] = Json::array();
  for (const Outcome& outcome : summary.outcomes) {
    if (outcome.status != Status::failed) continue;
    document["failures"].push_back({{"case", outcome.name},
                                    {"problem", outcome.problem},
                                    {"detail", outcome.detail},
                                    {"rerun", rerun(command, outcome)}});
  }
  return document;
}

void print_cases(const Summary& summary, const std::string& command, bool verbose) {
  std::map<std::string, std::size_t> failures;
  for (const Outcome& outcome : summary.outcomes) {
    if (outcome.status != Status::failed) {
      if (!verbose) continue;
      const auto* status = std::ranges::find_if(
          kStatuses, [&](const auto& each) { return each.first == outcome.status; });
      fmt::print("{} {}{}{}\n", status->second, outcome.name, outcome.detail.empty() ? "" : ": ",
                 outcome.detail);
    } else if (verbose || ++failures[outcome.capability] <= kFailuresShown) {
      fmt::print("FAILED {}\n  problem: {}\n  fault:   {}\n  rerun:   {}\n\n", outcome.name,
                 outcome.problem, outcome.detail, rerun(command, outcome));
    }
  }
  for (const auto& [id, count] : failures) {
    if (count <= kFailuresShown) continue;
    fmt::print("{} more failed in {}; --verbose shows all.\n", count - kFailuresShown,
               capability_name(id));
  }
}

void print_totals(const Summary& summary) {
  Table table{{"Capability", "Passed", "Failed", "Declined", "Skipped"}};
  const auto add_row = [&](std::string title, std::string_view capability) {
    table.push_back({std::move(title)});
    for (const auto& status : kStatuses) {
      table.back().push_back(std::to_string(summary.count(status.first, capability)));
    }
  };
  for (const auto& [id, tolerance] : summary.checked) {
    if (!std::ranges::contains(summary.outcomes, id, &Outcome::capability)) continue;
    add_row(std::string(capability_name(id)) +
                (tolerance == 0 ? "" : fmt::format(" (declared error {})", tolerance)),
            id);
  }
  if (table.size() > 2) add_row("total", {});
  if (table.size() > 1) fmt::print("{}\n", aligned(table));
  for (const std::string& id : summary.unchecked) {
    fmt::print("Not checked: {}, for which the suite has no cases.\n", id);
  }
  for (const std::string& objection : summary.objections()) {
    fmt::print("{} does not pass: {}.\n", summary.plugin, objection);
  }
  if (summary.passed()) fmt::print("{} passes ({}).\n", summary.plugin, summary.path.string());
}

}  // namespace

int check(CommandLine& line) {
  const double default_timeout = std::chrono::duration<double>(Options{}.timeout).count();
  const auto& plugin = line.argument("NAME_OR_FILE", "a backend's name, or a plugin's path");
  const auto& only = line.text("case", "", "run one case, or a group such as gemm/float32");
  const auto& seed = line.integer("seed", 0, "draws other values and random problems", 0);
  const auto& timeout = line.number("timeout", default_timeout, "seconds until a case has hung");
  const auto& verbose = line.flag("verbose", "print every case, and why any is declined");
  const auto& in_process = line.flag("in-process", "start no child process, for a debugger");
  line.parse();
  if (timeout < 0.001 || timeout > kLongestTimeout) {
    throw UsageError(fmt::format("--timeout must be from 0.001 to {} seconds", kLongestTimeout));
  }
  std::string current;
  const auto show_progress = [&](const Outcome& outcome) {
    if (outcome.capability.empty() || outcome.capability == current) return;
    current = outcome.capability;
    fmt::print(stderr, "checking {}\n", capability_name(current));
  };
  const Options options{.plugin = plugin,
                        .config = line.config(),
                        .only = only,
                        .seed = static_cast<std::uint64_t>(seed),
                        .timeout = std::chrono::milliseconds(std::llround(timeout * 1e3)),
                        .isolate = !in_process,
                        .on_outcome = show_progress};
  const Summary summary = graft::check::run(options);
  const std::string command = command_of(options, line.config_flags());
  if (line.json()) {
    print_document(document_of(summary, command));
  } else {
    print_cases(summary, command, verbose);
    print_totals(summary);
  }
  return summary.passed() ? 0 : 1;
}

}  // namespace graft::cli
