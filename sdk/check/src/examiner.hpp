#pragma once

#include <graft/check/suite.hpp>
#include <map>

#include "stage.hpp"

namespace graft::check {

/// One trial in one variant.
struct Case {
  const Trials::Entry* trial;
  const Variant* variant;

  std::string name() const { return trial->name() + "/" + std::string(variant->name); }
};

/// Runs cases on a loaded plugin, in this process.
class Examiner {
 public:
  Examiner(Backend plugin, Backend reference, std::uint64_t seed)
      : plugin_(std::move(plugin)), reference_(std::move(reference)), seed_(seed) {}

  /// Gives nothing for a case of the preferred layouts if the plugin prefers none. `announce` gets
  /// the problem in words before the plugin does, in case the plugin never returns.
  std::optional<Outcome> examine(const Case& test,
                                 const std::function<void(const std::string&)>& announce);

 private:
  struct Drawn {
    Sample sample;
    std::optional<Answer> answer{};
  };

  /// One call of the kernel.
  struct Round {
    Drawn* drawn;
    Stage stage;
  };

  Drawn& draw(const Case& test, int number);
  std::optional<std::vector<View>> views_for(const Case& test, const Sample& sample);
  std::vector<Round> stage_rounds(const Case& test, const std::vector<View>& views);
  void judge(const Case& test, const std::vector<View>& views, Outcome& outcome,
             const std::function<void(const std::string&)>& announce);

  Backend plugin_;
  Backend reference_;
  std::uint64_t seed_;
  FencedMemory memory_;
  /// The reference is slow, so the cases of the latest trial share samples and their answers.
  const Trials::Entry* latest_ = nullptr;
  std::map<std::string, Drawn> drawn_;
};

}  // namespace graft::check
