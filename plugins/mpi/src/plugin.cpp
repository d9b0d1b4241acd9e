// The mpi plugin: the collectives, on host memory, among the processes that mpirun started.
#include <cstring>
#include <graft/plugin.hpp>

#include "world.hpp"

namespace graft::mpi {
namespace {

std::int64_t root_of(NoParams /*params*/) { return World::Request::kSum; }
std::int64_t root_of(Broadcast::Params params) { return params.root; }

template <class C>
class Exchange : public plugin::Implements<C> {
 public:
  static plugin::Support supports(const Problem<C>& problem) {
    const std::int64_t root = root_of(problem.params);
    if (root >= World::instance().size()) {
      return Exchange::decline("no process has the rank " + std::to_string(root));
    }
    // MPI has no halves, and Open MPI's vector loops saturate narrow integers that should wrap.
    if (root == World::Request::kSum && size_of(problem.x.dtype) < 4) {
      return Exchange::decline("sums only dtypes of 32 or 64 bits");
    }
    return problem.contiguous() ? Exchange::accept()
                                : Exchange::decline("needs contiguous operands");
  }

  explicit Exchange(const Problem<C>& problem)
      : request_{root_of(problem.params), problem.x.dtype, problem.x.size()} {}

  void run(const plugin::Call& call) const {
    const auto* x = call.data<const std::byte>(0);
    auto* y = call.data<std::byte>(1);
    if (x != y) std::memcpy(y, x, request_.count * size_of(request_.dtype));
    World::instance().exchange(request_, y);
  }

 private:
  World::Request request_;
};

struct Mpi : plugin::Backend {
  explicit Mpi(const plugin::Host& services) : Backend(services) {
    const World& world = World::instance();
    for (int rank = 0; rank < world.size(); ++rank) {
      devices.push_back({.name = std::string("rank ").append(std::to_string(rank))});
    }
    chosen_device = world.rank();
    plugin::offer<Exchange<AllReduce>, Exchange<Broadcast>>(*this);
  }
};

}  // namespace
}  // namespace graft::mpi

GRAFT_PLUGIN_BACKEND("mpi", GRAFT_VERSION, graft::mpi::Mpi)
