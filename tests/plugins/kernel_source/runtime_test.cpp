#include <sys/wait.h>
#include <unistd.h>

#include <graft/kernel_source/binary_cache.hpp>
#include <graft/kernel_source/memory_pool.hpp>
#include <graft/types/error.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::kernel_source;
using namespace graft::test;

namespace {

constexpr std::size_t kKilobyte = 1024;

/// A device that reports 64 KB, and may really have less.
struct Device {
  std::size_t limit = 64 * kKilobyte;
  std::size_t used = 0;
  int allocations = 0;

  MemoryPool::Source source() {
    const auto allocate = [this](std::size_t bytes) {
      if (used + bytes > limit) throw OutOfMemoryError("the driver has no more");
      used += bytes;
      ++allocations;
      return new std::size_t(bytes);
    };
    const auto free = [this](void* block) {
      used -= *static_cast<std::size_t*>(block);
      delete static_cast<std::size_t*>(block);
    };
    return {allocate, free, 64 * kKilobyte, 41'000};
  }
};

std::size_t size_of_block(void* block) { return *static_cast<std::size_t*>(block); }

std::vector<std::filesystem::path> files_in(const ScratchFolder& folder) {
  return {std::filesystem::directory_iterator(folder.path()), {}};
}

/// Whether every entry that it reads back, while others overwrite it, is one writer's whole.
bool writes_and_reads_whole_entries(const BinaryCache& cache, char letter) {
  constexpr std::size_t kSize = 200'000;
  for (int round = 0; round < 50; ++round) {
    if (!cache.store("key", std::string(kSize, letter))) return false;
    const std::optional<std::string> found = cache.find("key");
    if (!found || *found != std::string(kSize, found->front())) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("a released block serves the next request of about its size, and no other") {
  Device device;
  {
    MemoryPool pool(device.source());
    void* first = pool.allocate(5000);
    pool.release(first);
    void* small = pool.allocate(100);
    void* large = pool.allocate(6000);
    CHECK(device.allocations == 3);
    CHECK(pool.allocate(4900) == first);
    void* second = pool.allocate(4900);
    CHECK(second != first);
    for (void* block : {first, second, small, large}) {
      pool.release(block);
    }
  }
  CHECK(device.used == 0);
}

TEST_CASE("a block is at most an eighth too large, and within the device's largest") {
  for (const std::size_t bytes : {2049, 4096, 10'000, 32'769, 40'999}) {
    Device device;
    MemoryPool pool(device.source());
    void* block = pool.allocate(bytes);
    CHECK(size_of_block(block) >= bytes);
    CHECK(size_of_block(block) <= std::min<std::size_t>(bytes + bytes / 8, 41'000));
    pool.release(block);
  }
}

TEST_CASE("a pool gives back its idle blocks before it runs out, and goes on afterwards") {
  Device device{.limit = 20 * kKilobyte};
  MemoryPool pool(device.source());
  pool.release(pool.allocate(8 * kKilobyte));
  void* all = pool.allocate(20 * kKilobyte - 1);
  CHECK_THROWS_AS(pool.allocate(2), OutOfMemoryError);
  pool.release(all);
  pool.release(pool.allocate(2));
}

TEST_CASE("a pool does not take more than the device has, even if the driver would promise it") {
  Device device{.limit = 1024 * kKilobyte};
  MemoryPool pool(device.source());
  void* block = pool.allocate(32 * kKilobyte);
  CHECK_THROWS_WITH(pool.allocate(33 * kKilobyte),
                    "cannot allocate 33792 bytes: 32768 of the device's 65536 are in use");
  pool.release(block);
}

TEST_CASE("idle blocks keep at most a quarter of the device") {
  Device device;
  MemoryPool pool(device.source());
  for (std::size_t bytes = kKilobyte; bytes < 40 * kKilobyte; bytes += kKilobyte) {
    pool.release(pool.allocate(bytes));
    CHECK(device.used <= 16 * kKilobyte);
  }
}

TEST_CASE("a binary is found under its own key alone") {
  const ScratchFolder folder;
  const BinaryCache cache(folder.path() / "not" / "yet");
  const std::string binary("\0\n\r\xff", 4);
  CHECK_FALSE(cache.find("a"));
  REQUIRE(cache.store("a", binary));
  CHECK(BinaryCache(cache.folder()).find("a") == binary);
  CHECK_FALSE(cache.find("b"));
}

TEST_CASE("an entry that is cut, changed or another key's is a miss, until it is stored again") {
  const ScratchFolder folder;
  const BinaryCache cache(folder.path());
  REQUIRE(cache.store("other", "binary"));
  const std::string foreign = contents_of(files_in(folder).at(0));
  remove(files_in(folder).at(0));
  REQUIRE(cache.store("right", "binary"));
  const std::filesystem::path file = files_in(folder).at(0);
  const std::string sound = contents_of(file);

  std::vector<std::string> damaged{foreign, sound + "x"};
  for (std::size_t i = 0; i < sound.size(); ++i) {
    damaged.push_back(sound.substr(0, i));
    damaged.emplace_back(sound)[i] ^= 1;
  }
  for (const std::string& entry : damaged) {
    folder.write(file, entry);
    CHECK_FALSE(cache.find("right"));
  }
  REQUIRE(cache.store("right", "binary"));
  CHECK(cache.find("right") == "binary");
}

TEST_CASE("a cache that cannot be written says so, and leaves nothing behind") {
  const ScratchFolder folder;
  CHECK_FALSE(BinaryCache({}).store("key", "binary"));
  const BinaryCache cache(folder.path());
  REQUIRE(cache.store("key", "binary"));
  const std::filesystem::path file = files_in(folder).at(0);
  CHECK_FALSE(BinaryCache(file / "below").store("key", "binary"));

  remove(file);
  create_directory(file);
  CHECK_FALSE(cache.find("key"));
  CHECK_FALSE(cache.store("key", "binary"));
  CHECK(files_in(folder).size() == 1);
}

TEST_CASE("processes that share an entry never see a part of one") {
  const ScratchFolder folder;
  const BinaryCache cache(folder.path());
  std::vector<pid_t> children;
  for (const char letter : {'a', 'b', 'c'}) {
    children.push_back(fork());
    REQUIRE(children.back() >= 0);
    if (children.back() == 0) _exit(writes_and_reads_whole_entries(cache, letter) ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(files_in(folder).size() == 1);
}
