#include "libraries/cudnn.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <graft/plugin/status.hpp>

namespace graft::cuda {
namespace {

// Room for a large network's layers in all three directions. A kernel keeps its own plan alive.
constexpr std::size_t kMostPlans = 512;
// An engine that wants more than this share of the device's memory is passed over.
constexpr std::size_t kWorkspaceShare = 16;

/// The ways to run a graph that a heuristic names, best first.
std::vector<Descriptor> configurations_of(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph.get())
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode);
  if (!heuristic.try_to_finalize()) return {};
  return heuristic.parts(
      CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
      heuristic.read<cudnnBackendDescriptor_t>(CUDNN_ATTR_ENGINEHEUR_RESULTS, {}));
}

std::int64_t workspace_of(const Descriptor& plan) {
  return plan.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
}

}  // namespace

void expect_whole_cudnn() {
  Dl_info front{};
  dladdr(reinterpret_cast<void*>(cudnnGetVersion), &front);
  for (const char* part :
       {"graph", "heuristic", "engines_precompiled", "engines_runtime_compiled"}) {
    const auto file = std::filesystem::path(front.dli_fname)
                          .replace_filename(fmt::format("libcudnn_{}.so.{}", part, CUDNN_MAJOR));
    if (exists(file)) continue;
    throw plugin::Unavailable(fmt::format(
        "cuDNN lacks {}; install all of it, or set cudnn = false in [plugin.cuda]", file.string()));
  }
}

Cudnn::Cudnn(const Device& device, const Settings& settings, const plugin::Host& host)
    : settings_(settings),
      host_(host),
      largest_workspace_(device.memory_bytes / kWorkspaceShare),
      planning_(create("cudnnCreate", cudnnCreate)),
      running_(create("cudnnCreate", cudnnCreate)) {}

std::shared_ptr<const Cudnn::Plan> Cudnn::plan(Operation operation) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(plans_, operation.key, &decltype(plans_)::value_type::first);
  if (known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
    return known->second;
  }
  std::string key = operation.key;
  plans_.emplace_front(std::move(key), search(std::move(operation)));
  // The first search is what starts cuDNN's engines.
  if (plans_.size() == 1) watch_for_exit();
  if (plans_.size() > kMostPlans) plans_.pop_back();
  return plans_.front().second;
}

std::shared_ptr<const Cudnn::Plan> Cudnn::search(Operation operation) {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation.parts.back().get())
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, planning_.get());
  if (!graph.try_to_finalize()) return nullptr;
  // The first may name only engines that use tensor cores. The second is a list that always works.
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (Descriptor& configuration : configurations_of(graph, mode)) {
      std::optional<Descriptor> found = plan_on(configuration, operation.dtype);
      if (!found) continue;
      const auto bytes = static_cast<std::size_t>(workspace_of(*found));
      operation.parts.push_back(std::move(graph));
      operation.parts.push_back(std::move(configuration));
      operation.parts.push_back(std::move(*found));
      return std::make_shared<Plan>(Plan{std::move(operation.parts), bytes});
    }
  }
  return nullptr;
}

std::optional<Descriptor> Cudnn::plan_on(const Descriptor& configuration, DType dtype) const {
  const std::vector<Descriptor> engine =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  // A later cuDNN may know more notes than these headers do.
  std::vector<cudnnBackendNumericalNote_t> notes(std::size_t{4} * CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  notes.resize(engine.at(0).read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, std::span(notes)));
  if (!std::ranges::all_of(notes, [&](auto note) { return allows(note, dtype); })) return {};

  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration.get())
      .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, planning_.get());
  // Engines have many ways to refuse, and the next may do.
  if (cudnnBackendFinalize(plan.get()) != CUDNN_STATUS_SUCCESS) return {};
  if (std::cmp_greater(workspace_of(plan), largest_workspace_)) return {};
  host_.log(GRAFT_LOG_DEBUG, fmt::format("chose cuDNN's engine {}",
                                         engine[0].number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)));
  return plan;
}

bool Cudnn::allows(cudnnBackendNumericalNote_t note, DType dtype) const {
  const bool is_loose = dtype == DType::f32 && settings_.tf32;
  switch (note) {
    // On float32 that means TF32. Halves and doubles lose nothing.
    case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
      return dtype != DType::f32 || is_loose;
    case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
      return !settings_.deterministic;
    // The smallest transform keeps to Graft's bound, if it is not worked out in halves.
    case CUDNN_NUMERICAL_NOTE_WINOGRAD:
    case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4:
      return !is_half(dtype);
    case CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP:
      return true;
    default:
      return false;
  }
}

void Cudnn::execute(const Plan& plan, const graft_buffer* operands, graft_buffer workspace,
                    cudaStream_t stream) {
  constexpr std::int64_t kIds[] = {1, 2, 3};
  std::byte* const addresses[] = {address_of(operands[0]), address_of(operands[1]),
                                  address_of(operands[2])};
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set_all<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kIds)
      .set_all<std::byte*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, addresses)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, address_of(workspace))
      .finalize();
  check(cudnnSetStream(running_.get(), stream), "cudnnSetStream");
  check(cudnnBackendExecute(running_.get(), plan.parts.back().get(), pack.get()),
        "cudnnBackendExecute");
}

}  // namespace graft::cuda
