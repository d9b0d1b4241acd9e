#include "examiner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "calls.hpp"
#include "compare.hpp"

namespace graft::check {
namespace {

// Rounds alternate between samples, which shows a kernel that keeps or shares data.
constexpr int kSamples = 2;

AnyProblem problem_of(const Trials::Entry& trial, const Stage& stage) {
  return AnyProblem::of_call(*trial.capability, trial.params, stage.operands());
}

void conclude(Outcome& outcome, Status status, std::string detail) {
  outcome.status = status;
  outcome.detail = std::move(detail);
}

}  // namespace

std::optional<Outcome> Examiner::examine(const Case& test,
                                         const std::function<void(const std::string&)>& announce) {
  Outcome outcome{test.name(), std::string(test.trial->capability->id)};
  try {
    const auto views = views_for(test, draw(test, 0).sample);
    if (!views) return std::nullopt;
    judge(test, *views, outcome, announce);
  } catch (const std::exception& error) {
    conclude(outcome, Status::failed, error.what());
  }
  return outcome;
}

Examiner::Drawn& Examiner::draw(const Case& test, int number) {
  if (std::exchange(latest_, test.trial) != test.trial) drawn_.clear();
  const bool broadcast = test.variant->broadcast;
  const std::string key = fmt::format("{} {} {}", test.trial->name(), number, broadcast);
  if (!drawn_.contains(key))
    drawn_.emplace(key, Drawn{Sample(*test.trial, Random(seed_, key), broadcast)});
  return drawn_.at(key);
}

std::optional<std::vector<View>> Examiner::views_for(const Case& test, const Sample& sample) {
  const Variant& variant = *test.variant;
  Random random(seed_, test.name());
  const auto arrange_all = [&](std::vector<Axes> preferred) {
    preferred.resize(sample.stored.size());
    std::vector<View> views;
    for (std::size_t i = 0; i < sample.stored.size(); ++i) {
      const bool arranged = (variant.arranged >> i & 1) != 0;
      views.push_back(arrange(sample.stored[i].layout(),
                              arranged ? variant.arrangement : Arrangement::dense, preferred[i],
                              random));
    }
    return views;
  };
  std::vector<View> views = arrange_all({});
  if (variant.arrangement != Arrangement::preferred) return views;
  const Verdict verdict =
      plugin_.query(problem_of(*test.trial, Stage(sample, variant, views, memory_)));
  std::vector<View> preferred = arrange_all(verdict.preferred);
  if (preferred == views) return std::nullopt;
  return preferred;
}

std::vector<Examiner::Round> Examiner::stage_rounds(const Case& test,
                                                    const std::vector<View>& views) {
  std::vector<Round> rounds;
  for (int i = 0; i < test.variant->rounds * test.variant->threads; ++i) {
    Drawn& drawn = draw(test, i % kSamples);
    rounds.push_back({&drawn, Stage(drawn.sample, *test.variant, views, memory_)});
  }
  return rounds;
}

void Examiner::judge(const Case& test, const std::vector<View>& views, Outcome& outcome,
                     const std::function<void(const std::string&)>& announce) {
  const std::vector<Round> rounds = stage_rounds(test, views);
  const AnyProblem problem = problem_of(*test.trial, rounds[0].stage);
  outcome.problem = to_string(problem);
  if (!test.trial->parameters.empty()) outcome.problem += "; " + test.trial->parameters;
  announce(outcome.problem);

  const Verdict verdict = plugin_.query(problem);
  if (!verdict.accepted) {
    conclude(outcome, Status::declined, verdict.reason);
    return;
  }
  Calls calls;
  for (const auto& [drawn, stage] : rounds) {
    calls.push_back(stage.operands());
    try {
      if (!drawn->answer) drawn->answer.emplace(drawn->sample, reference_);
    } catch (const UnsupportedError& error) {
      conclude(outcome, Status::skipped, error.what());
      return;
    }
  }
  const Kernel kernel = plugin_.prepare(problem);
  if (test.variant->replayed) {
    replay_calls(kernel, calls);
  } else {
    run_calls(kernel, calls, test.variant->threads);
  }

  for (std::size_t i = 0; i < rounds.size(); ++i) {
    const auto& [drawn, stage] = rounds[i];
    std::string fault = find_fault(stage, drawn->sample, *drawn->answer, verdict.tolerance);
    if (fault.empty()) continue;
    if (rounds.size() > 1) fault = fmt::format("in call {} of {}, {}", i + 1, rounds.size(), fault);
    conclude(outcome, Status::failed, fault);
    return;
  }
  outcome.status = Status::passed;
}

}  // namespace graft::check
