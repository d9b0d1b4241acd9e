#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <graft/capabilities.hpp>
#include <graft/core/any_problem.hpp>

#include "call/overlap.hpp"

namespace graft {
namespace {

std::string describe(std::span<const Role> roles, std::span<const Operand> operands) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::string_view role = roles.size() == operands.size() ? roles[i].name : "operand";
    parts.push_back(fmt::format("{} {}", role, to_string(operands[i])));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

template <class... C>
constexpr std::array<CapabilityInfo, sizeof...(C)> infos(CapabilityList<C...> /*list*/) {
  return {info_of<C>...};
}

}  // namespace

AnyProblem::AnyProblem(const CapabilityInfo& capability, std::span<const std::byte> params,
                       std::vector<Operand> operands)
    : capability_(&capability),
      params_(params.begin(), params.end()),
      operands_(std::move(operands)) {
  params_.resize(capability.params_size);
  for (const Operand& operand : operands_) {
    View{operand}.bounds();  // Throws for a layout that no tensor can have.
  }
  std::vector<Role> roles;
  try {
    roles = capability.roles(params_.data());
    if (roles.size() != operands_.size() || roles.size() > GRAFT_MAX_OPERANDS) {
      throw ShapeError(fmt::format("it takes {} operands", roles.size()));
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
      operands_[i].access = roles[i].access;
    }
    capability.check(params_.data(), operands_);
    for (const Operand& operand : operands_) {
      expect(!operand.is_written() || !detail::overlaps_itself(operand),
             "an output's elements must not overlap each other");
      expect(operand.aliases == 0 || capability.in_place, "it cannot work in place");
    }
  } catch (const ShapeError& error) {
    throw ShapeError(
        fmt::format("{}: {}; got {}", capability.name, error.what(), describe(roles, operands_)));
  }
}

AnyProblem AnyProblem::of_call(const CapabilityInfo& capability, std::span<const std::byte> params,
                               TensorList tensors) {
  std::vector<Operand> operands;
  for (const Tensor* tensor : tensors) {
    operands.push_back(tensor->operand());
  }
  AnyProblem problem(capability, params, std::move(operands));
  for (std::size_t output = 0; output < tensors.size(); ++output) {
    Operand& written = problem.operands_[output];
    for (std::size_t other = 0; written.is_written() && other < tensors.size(); ++other) {
      const detail::Overlap overlap = detail::overlap(*tensors[output], *tensors[other]);
      if (other == output || overlap == detail::Overlap::none) continue;
      if (overlap == detail::Overlap::partial || !capability.in_place ||
          problem.operands_[other].is_written()) {
        throw ShapeError(fmt::format("{}: operand {} is written, and overlaps operand {}; got {}",
                                     capability.name, output, other, to_string(problem)));
      }
      written.aliases |= 1U << other;
    }
  }
  return problem;
}

AnyProblem AnyProblem::example(const CapabilityInfo& capability, DType dtype) {
  if (!capability.example) {
    throw Error(fmt::format("{} has no example problem; state a whole one", capability.name));
  }
  const auto [params, layouts] = capability.example(dtype);
  return {capability, params, {layouts.begin(), layouts.end()}};
}

bool AnyProblem::is_empty() const {
  return std::ranges::any_of(operands_, [](const Operand& operand) { return operand.size() == 0; });
}

std::string to_string(const AnyProblem& problem) {
  return describe(problem.capability().roles(problem.params().data()), problem.operands());
}

std::span<const CapabilityInfo> catalogue() {
  static constexpr auto kInfos = infos(Catalogue{});
  return kInfos;
}

}  // namespace graft
