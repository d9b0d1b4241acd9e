#include "worker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/generators.hpp"
#include "examiner.hpp"
#include "load.hpp"

namespace graft::check {
namespace {

bool is_under(std::string_view name, std::string_view group) {
  if (group.ends_with('/')) group.remove_suffix(1);
  return group.empty() || name == group || (name.starts_with(group) && name[group.size()] == '/');
}

std::vector<Case> select_cases(const Trials& trials, const Backend& plugin,
                               const std::string& only) {
  std::vector<Case> cases;
  for (const OfferedCapability& offered : plugin.info().capabilities) {
    for (const Trials::Entry& trial : trials.entries()) {
      if (trial.capability->id != offered.id) continue;
      for (const Variant& variant : variants()) {
        if (variant.replayed && !plugin.can_record()) continue;
        const Case test{&trial, &variant};
        if (variant.suits(trial) && is_under(test.name(), only)) cases.push_back(test);
      }
    }
  }
  if (cases.empty() && !only.empty()) {
    throw Error(fmt::format(
        R"({} has no case "{}"; name a capability that it offers, or a case from a report)",
        plugin.name(), only));
  }
  return cases;
}

void introduce(const Backend& plugin, const Trials& trials, const Listener& send) {
  send({tag::kLoaded, plugin.name(), plugin.info().path});
  for (const OfferedCapability& offered : plugin.info().capabilities) {
    const bool has_trials = std::ranges::any_of(trials.entries(), [&](const Trials::Entry& trial) {
      return trial.capability->id == offered.id;
    });
    send({has_trials ? tag::kChecked : tag::kUnchecked, offered.id,
          fmt::to_string(offered.tolerance)});
  }
}

void run_cases(const Options& options, const Assignment& assignment, const Listener& send) {
  Trials trials(options.seed);
  for (const auto generator : kGenerators) {
    generator(trials);
  }
  if (options.more_trials) options.more_trials(trials);
  const auto [plugin, reference] = load_pair(options);
  const std::vector<Case> cases = select_cases(trials, plugin, options.only);
  introduce(plugin, trials, send);

  Examiner examiner(plugin, reference, options.seed);
  const auto announce = [&](const std::string& problem) { send({tag::kProblem, problem}); };
  for (std::size_t i = assignment.first_case; i < cases.size() && !plugin.is_lost(); ++i) {
    const std::string id(cases[i].trial->capability->id);
    send({tag::kBegun, std::to_string(i), cases[i].name(), id});
    const std::optional<Outcome> outcome =
        assignment.abandoned.contains(id)
            ? Outcome{.status = Status::skipped, .detail = "earlier cases hung"}
            : examiner.examine(cases[i], announce);
    if (!outcome) continue;
    send({tag::kEnded, std::to_string(static_cast<int>(outcome->status)), outcome->detail});
    if (plugin.is_lost()) send({tag::kDeviceLost});
  }
  send({tag::kUnloading});
}

}  // namespace

void work(const Options& options, const Assignment& assignment, const Listener& send) {
  try {
    run_cases(options, assignment, send);
  } catch (const std::exception& error) {
    send({tag::kRefused, error.what()});
  }
}

}  // namespace graft::check
