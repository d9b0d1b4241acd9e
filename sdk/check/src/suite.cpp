#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/capabilities/capability.hpp>
#include <graft/check/suite.hpp>
#include <utility>

#include "worker.hpp"

namespace graft::check {
namespace {

// One hang may be one case's. A second suggests that hundreds more would each take the timeout.
constexpr int kHangsToAbandon = 2;

/// Starts workers until every case has an outcome, and gathers what they say.
class Supervisor {
 public:
  explicit Supervisor(const Options& options) : options_(options) {}

  Summary run() && {
    do {
      unfinished_ = false;
      current_.reset();
      const std::optional<Accident> accident = run_worker();
      if (refusal_) throw Error(*refusal_);
      if (accident) blame(*accident);
    } while (unfinished_);
    return std::move(summary_);
  }

 private:
  std::optional<Accident> run_worker() {
    const auto job = [&, start = assignment_](const Listener& send) {
      work(options_, start, send);
    };
    const Listener listener = [this](const Message& message) { hear(message); };
    if (options_.isolate) return run_in_child(job, listener, options_.timeout);
    job(listener);
    return std::nullopt;
  }

  void hear(const Message& message) {
    const std::string& kind = message.at(0);
    if (kind == tag::kRefused) {
      refusal_ = message.at(1);
    } else if (kind == tag::kLoaded) {
      summary_ = {message.at(1), message.at(2), {}, {}, std::move(summary_.outcomes)};
    } else if (kind == tag::kChecked) {
      summary_.checked.push_back({message.at(1), number_in<double>(message.at(2))});
    } else if (kind == tag::kUnchecked) {
      summary_.unchecked.push_back(message.at(1));
    } else if (kind == tag::kBegun) {
      assignment_.first_case = std::stoul(message.at(1)) + 1;
      current_ = Outcome{message.at(2), message.at(3)};
    } else if (kind == tag::kProblem) {
      current_->problem = message.at(1);
    } else if (kind == tag::kEnded) {
      record(static_cast<Status>(std::stoi(message.at(1))), message.at(2));
    } else if (kind == tag::kDeviceLost) {
      unfinished_ = true;
    } else if (kind == tag::kUnloading) {
      current_ = Outcome{.problem = "destroying the backend"};
    }
  }

  void blame(const Accident& accident) {
    if (!current_) {
      throw Error(fmt::format("while loading, {} {}", options_.plugin, accident.description));
    }
    std::string detail = "it " + accident.description;
    if (current_->name.contains("page_") && !accident.hung) {
      detail += "; the operands touch a protected page, so it may have gone past an end";
    }
    record(Status::failed, detail);
    if (current_->name.empty()) return;
    unfinished_ = true;
    if (accident.hung && ++hangs_[current_->capability] == kHangsToAbandon) {
      assignment_.abandoned.insert(current_->capability);
    }
  }

  void record(Status status, const std::string& detail) {
    Outcome& outcome = summary_.outcomes.emplace_back(*current_);
    outcome.status = status;
    outcome.detail = detail;
    if (options_.on_outcome) options_.on_outcome(outcome);
  }

  const Options& options_;
  Summary summary_;
  Assignment assignment_;
  std::optional<Outcome> current_;  ///< What the worker is at. Nothing while it is loading.
  std::optional<std::string> refusal_;
  std::map<std::string, int> hangs_;
  bool unfinished_ = false;
};

/// Why none of a capability's cases ran, or nothing if one did or none was chosen.
std::optional<std::string> why_untried(const Summary& summary, const std::string& id) {
  if (summary.count(Status::passed, id) + summary.count(Status::failed, id) > 0) return {};
  const auto first = std::ranges::find(summary.outcomes, id, &Outcome::capability);
  if (first == summary.outcomes.end()) return {};
  return fmt::format(
      "{} is claimed, but every case was {}, the first because: {}", capability_name(id),
      summary.count(Status::skipped, id) > 0 ? "declined or skipped" : "declined", first->detail);
}

}  // namespace

std::size_t Summary::count(Status status, std::string_view capability) const {
  return std::ranges::count_if(outcomes, [&](const Outcome& outcome) {
    return outcome.status == status && (capability.empty() || outcome.capability == capability);
  });
}

std::vector<std::string> Summary::objections() const {
  if (checked.empty() && unchecked.empty()) return {"it offers no capability"};
  if (checked.empty()) {
    return {fmt::format(
        "there is nothing to compare: the suite has no cases for {}. To test a capability of your "
        "own, give its trials to graft::check::run; see docs/writing-a-plugin.md",
        fmt::join(unchecked, ", "))};
  }
  if (outcomes.empty()) return {"no chosen case applies to it"};
  std::vector<std::string> reasons;
  if (const std::size_t failed = count(Status::failed); failed > 0) {
    reasons.push_back(fmt::format("{} {} failed", failed, failed == 1 ? "case" : "cases"));
  }
  for (const OfferedCapability& capability : checked) {
    if (auto reason = why_untried(*this, capability.id)) reasons.push_back(std::move(*reason));
  }
  return reasons;
}

Summary run(const Options& options) { return Supervisor(options).run(); }

}  // namespace graft::check
