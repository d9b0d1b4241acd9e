#pragma once

#include <mpi.h>

#include <graft/types/dtype.hpp>
#include <mutex>

namespace graft::mpi {

/// The processes that were started together. MPI can start only once in a process, so all runtimes
/// share this, and it lasts until the process exits.
class World {
 public:
  /// One collective call, which every process must describe alike.
  struct Request {
    static constexpr std::int64_t kSum = -1;
    static constexpr std::int64_t kExit = -2;

    std::int64_t root;  ///< Of a broadcast, or one of the constants.
    DType dtype;
    std::int64_t count;
  };

  /// The first call waits for the other processes.
  static World& instance();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Replaces `data` with the sum or the root's. Throws if another process asks for something else,
  /// or has ended.
  void exchange(const Request& request, std::byte* data);

 private:
  World();
  void agree_on(const Request& request);
  static void leave(int exit_status, void* world) noexcept;

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int process_ = 0;
  bool deserted_ = false;
  std::mutex mutex_;
};

}  // namespace graft::mpi
