#pragma once

#include <atomic>
#include <graft/scalar/arena.hpp>
#include <graft/scalar/entry.hpp>
#include <span>
#include <stdexcept>
#include <utility>

namespace graft::scalar::detail {

/// The memory of one recording, which its thread keeps for the next.
template <class T>
struct Tape {
  Arena arena;
  std::vector<Entry<T>> entries;
  std::unique_ptr<Tape> next_spare;  ///< Recordings of one type can nest, each on its own tape.
};

/// Never 0. Threads draw them in batches, so that small gradients do not contend for the counter.
/// Like Recording, it is visible so that the shared libraries of one program agree on it.
[[gnu::visibility("default")]] inline std::uint32_t next_serial_number() {
  constexpr std::uint32_t kBatch = 256;
  static std::atomic<std::uint32_t> drawn = 0;
  static thread_local std::uint32_t last = kBatch - 1;
  if (++last % kBatch == 0) last = drawn.fetch_add(kBatch, std::memory_order_relaxed) + 1;
  return last;
}

/// While it lives, this thread's operations on Active<T> go on its tape.
template <class T>
class [[gnu::visibility("default")]] Recording {
 public:
  explicit Recording(std::size_t input_count)
      : outer_(cursor), input_count_(checked_end(0, input_count)) {
    tape_ =
        spare ? std::exchange(spare, std::move(spare->next_spare)) : std::make_unique<Tape<T>>();
    first_input_ = (Id{next_serial_number()} << 32) + 1;
    run_start_ = first_input_ + input_count_;
    cursor = {.next = run_start_, .limit = run_start_, .recording = this};
  }

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  ~Recording() {
    cursor = outer_;
    tape_->entries.clear();
    tape_->arena.clear();
    tape_->next_spare = std::move(spare);
    spare = std::move(tape_);
  }

  /// This thread's innermost recording, or null.
  static Recording* current() { return cursor.recording; }
  static void release_spare_tapes() { spare.reset(); }

  /// Throws unless the value is a constant or belongs to the current recording.
  [[gnu::always_inline]] static Index index_of(Id id) {
    if (((id ^ cursor.next) >> 32) != 0 && id != 0) refuse_stranger();
    return static_cast<Index>(id);
  }

  /// A new value with these slopes in two others, which are not both constants.
  [[gnu::always_inline]] static Id record(Id a, const T& a_slope, Id b, const T& b_slope) {
    const Index a_index = index_of(a);
    const Index b_index = index_of(b);
    const Id id = cursor.next;
    if (id == cursor.limit) cursor.recording->turn_page();
    Node<T>& node = cursor.page[id % kPageNodes];
    node.slopes[0] = a_slope;
    node.slopes[1] = b_slope;
    node.operands[0] = a_index;
    node.operands[1] = b_index;
    cursor.next = id + 1;
    return id;
  }

  Id first_input() const { return first_input_; }
  Arena& arena() { return tape_->arena; }

  /// The first of so many new values, which an entry that is pushed later defines.
  Id reserve(std::size_t count) {
    end_run();
    const Id first = cursor.next;
    checked_end(static_cast<Index>(first), count);
    run_start_ = cursor.next = first + count;
    cursor.limit = std::max(cursor.limit, cursor.next);
    return first;
  }

  void push(Entry<T>::Sweep its_sweep, const void* data, Id first, std::size_t count) {
    end_run();
    tape_->entries.emplace_back(its_sweep, data, first, count);
  }

  /// Fills `gradient` with the derivatives of one value with respect to the inputs.
  void sweep(Id result, std::span<T> gradient) {
    const Index seed = index_of(result);
    end_run();
    const Index others = static_cast<Index>(cursor.next) - 1 - input_count_;
    const Adjoints<T> adjoints{gradient.data(), input_count_, arena().template allocate<T>(others)};
    std::fill_n(adjoints.others, others, T());
    std::fill_n(adjoints.inputs, input_count_, T());
    adjoints.add(seed, T(1));
    for (auto entry = tape_->entries.rbegin(); entry != tape_->entries.rend(); ++entry) {
      entry->sweep(*entry, adjoints);
    }
  }

 private:
  /// A node's place in its page is its index modulo this, so recording one moves only one counter.
  static constexpr Id kPageNodes = 4096;
  static constexpr Id kIndexCount = (Id{1} << 32) - 2 * kPageNodes;

  /// All that recording a node touches, one load away.
  struct Cursor {
    Id next = 0;
    Id limit = 0;  ///< The first id that the page has no room for.
    Node<T>* page = nullptr;
    Recording* recording = nullptr;
  };

  static constinit inline thread_local Cursor cursor{0, 0, nullptr, nullptr};
  static inline thread_local std::unique_ptr<Tape<T>> spare;

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_stranger() {
    throw std::logic_error(
        "scalar::grad: an active value was used outside the call that made it: after that call, on "
        "another thread, or in a nested grad of the same type. Take value_of(x) for a constant, or "
        "give the nested grad active inputs.");
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_length() {
    throw std::length_error(
        "scalar::grad: the tape has run out of indices, of which each input and operation takes "
        "one of about 2^32. Write long loops with scalar::fold, or add up the gradients of parts.");
  }

  static Index checked_end(Index first, std::size_t count) {
    if (count > kIndexCount || first + count > kIndexCount) refuse_length();
    return static_cast<Index>(first + count);
  }

  /// Makes an entry of the nodes since the last one.
  void end_run() {
    if (run_start_ == cursor.next) return;
    tape_->entries.emplace_back(sweep_nodes<T>, cursor.page + run_start_ % kPageNodes, run_start_,
                                cursor.next - run_start_);
    run_start_ = cursor.next;
  }

  [[gnu::cold, gnu::noinline]] void turn_page() {
    end_run();
    checked_end(static_cast<Index>(cursor.next), 1);
    cursor.page = arena().template allocate<Node<T>>(kPageNodes);
    cursor.limit = (cursor.next / kPageNodes + 1) * kPageNodes;
  }

  Cursor outer_;
  Index input_count_;
  std::unique_ptr<Tape<T>> tape_;
  Id first_input_ = 0;
  Id run_start_ = 0;
};

}  // namespace graft::scalar::detail
