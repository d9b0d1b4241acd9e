#include "world.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <string>

namespace graft::mpi {
namespace {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error(std::string(text.data(), length));
}

/// A process that no launcher started is a group of one, which needs no MPI. Starting it there
/// would take a third of a second and a daemon.
bool was_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"},
                             // NOLINTNEXTLINE(concurrency-mt-unsafe): Graft never sets a variable.
                             [](const char* variable) { return std::getenv(variable) != nullptr; });
}

/// A broadcast moves any dtype as the unsigned integer of its width, and sums wrap alike either
/// way.
MPI_Datatype datatype_for(DType dtype) {
  if (dtype == DType::f32) return MPI_FLOAT;
  if (dtype == DType::f64) return MPI_DOUBLE;
  const std::array by_width{MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
  return by_width[std::countr_zero(size_of(dtype))];
}

}  // namespace

World& World::instance() {
  static World world;
  return world;
}

World::World() : process_(getpid()) {
  int started_by_application = 0;
  check(MPI_Initialized(&started_by_application));
  if (started_by_application == 0) {
    if (!was_launched()) return;
    int level = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
    on_exit(leave, this);
  }
  check(MPI_Comm_dup(MPI_COMM_WORLD, &communicator_));
  check(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN));
  check(MPI_Comm_rank(communicator_, &rank_));
  check(MPI_Comm_size(communicator_, &size_));
}

// MPI itself hangs, or mixes up data, when calls do not match. One small reduction first finds the
// largest and the smallest of each field.
void World::agree_on(const Request& request) {
  if (!deserted_) {
    const auto dtype = static_cast<std::int64_t>(request.dtype);
    const std::array own{request.root, -request.root, dtype, -dtype, request.count, -request.count};
    auto extremes = own;
    check(MPI_Allreduce(own.data(), extremes.data(), own.size(), MPI_INT64_T, MPI_MAX,
                        communicator_));
    if (extremes == own) return;
    deserted_ = -extremes[1] == Request::kExit;
  }
  if (deserted_) throw Error("another process has ended without making this call");
  throw Error("the processes disagree on this call's operation, root, dtype or size");
}

void World::exchange(const Request& request, std::byte* data) {
  if (size_ == 1) return;
  if (getpid() != process_) throw Error("the child of a fork is not a member of the group");
  const std::lock_guard lock(mutex_);
  agree_on(request);
  MPI_Datatype type = datatype_for(request.dtype);
  for (std::int64_t done = 0; done < request.count; done += INT_MAX) {
    const auto count = static_cast<int>(std::min<std::int64_t>(request.count - done, INT_MAX));
    std::byte* part = data + done * size_of(request.dtype);
    check(request.root == Request::kSum
              ? MPI_Allreduce(MPI_IN_PLACE, part, count, type, MPI_SUM, communicator_)
              : MPI_Bcast(part, count, type, static_cast<int>(request.root), communicator_));
  }
}

// MPI_Finalize waits for every process. One that has failed skips it, and the launcher then stops
// the others. One that has merely finished early tells them so.
void World::leave(int exit_status, void* world) noexcept {
  World& self = *static_cast<World*>(world);
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (exit_status != 0 || finalized != 0 || getpid() != self.process_) return;
  try {
    self.exchange({Request::kExit, DType::u8, 0}, nullptr);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the others get the error.
  }
  MPI_Finalize();
}

}  // namespace graft::mpi
