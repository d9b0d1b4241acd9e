#include "operations/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <graft/capabilities/collective.hpp>
#include <graft/graph/collectives.hpp>
#include <graft/graph/elementwise.hpp>

#include "control/compound.hpp"
#include "operations/call.hpp"

namespace graft {
namespace detail {
namespace {

/// AllReduce, or Broadcast if it has a root.
class Exchange final : public Computation {
 public:
  explicit Exchange(std::optional<std::int64_t> root) : root_(root) {}

  std::string name() const override { return root_ ? "broadcast" : "all_reduce"; }
  // Two that have equal inputs here may have different ones in another process.
  std::string attributes() const override { return bytes_of(serial_); }
  std::uint64_t serial() const { return serial_; }

  AnyProblem problem(std::vector<Operand> operands) const override {
    return root_ ? AnyProblem::of<graft::Broadcast>({*root_}, std::move(operands))
                 : AnyProblem::of<AllReduce>({}, std::move(operands));
  }

  Array pull_back(const Array& result, const Array& cotangent, std::size_t input) const override {
    return root_ ? Operation::pull_back(result, cotangent, input) : all_reduce(cotangent);
  }

 private:
  static inline std::atomic<std::uint64_t> count{0};

  std::optional<std::int64_t> root_;
  std::uint64_t serial_ = count++;
};

/// That of the collective, or of one in the body of a loop or a branch.
std::optional<std::uint64_t> exchange_serial(const Array& array) {
  if (const auto* exchange = operation_of<Exchange>(array)) return exchange->serial();
  const Compound* compound = compound_of(array);
  std::optional<std::uint64_t> first;
  for (const Array& value : compound ? std::span(compound->body.values()) : Inputs()) {
    const std::optional<std::uint64_t> serial = exchange_serial(value);
    if (serial && (!first || *serial < *first)) first = serial;
  }
  return first;
}

/// As Open MPI's launcher says, or MPICH's.
std::int64_t processes_launched() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): Graft never sets a variable.
    if (const char* count = std::getenv(variable)) return std::strtoll(count, nullptr, 10);
  }
  return 1;
}

}  // namespace

bool is_collective(const CapabilityInfo& capability) {
  return capability.id == AllReduce::id || capability.id == graft::Broadcast::id;
}

std::vector<Array> in_running_order(std::span<const Array> results) {
  std::vector<Array> order = in_dependency_order(results);
  std::vector<Array> roots;
  std::ranges::copy_if(order, std::back_inserter(roots),
                       [](const Array& array) { return exchange_serial(array).has_value(); });
  if (roots.empty()) return order;
  std::ranges::stable_sort(roots, {}, exchange_serial);
  roots.insert(roots.end(), results.begin(), results.end());
  return in_dependency_order(roots);
}

}  // namespace detail

Group group_of(const Runtime& runtime) {
  Group group;
  for (const Backend& backend : runtime.route(info_of<AllReduce>)) {
    if (!backend.offers(AllReduce::id)) continue;
    const std::vector<DeviceInfo>& members = backend.info().devices;
    group = {std::ranges::find_if(members, &DeviceInfo::chosen) - members.begin(),
             std::ssize(members)};
    break;
  }
  if (const std::int64_t launched = detail::processes_launched(); launched > 1 && group.size == 1) {
    throw ConfigError(fmt::format(
        "mpirun has started {} processes, but no listed backend joins them, so each would do all "
        "the work alone. Add \"mpi\" to the backends, as in --backends native,mpi.",
        launched));
  }
  return group;
}

Array all_reduce(const Array& x) {
  if (is_integer(x.dtype()) && size_of(x.dtype()) < 4) {  // Few libraries sum these.
    return cast(all_reduce(cast(x, DType::i32)), x.dtype());
  }
  return detail::apply_computation(std::make_shared<detail::Exchange>(std::nullopt), {x},
                                   x.shape());
}

Array broadcast(const Array& x, std::int64_t root) {
  return cast(detail::apply_computation(std::make_shared<detail::Exchange>(root), {x}, x.shape()),
              x.dtype());
}

}  // namespace graft
