#pragma once

#include "product/epilogue.hpp"
#include "product/packer.hpp"
#include "product/share.hpp"

namespace graft::native {

/// All that is decided about a contraction before it runs.
struct ProductPlan {
  ProductPlan(const Contraction& contraction, const Machine& machine);

  const FloatRoutines* floats;
  double alpha, beta;  ///< The tiles' own.
  Mapping mapping;
  Blocking blocking;
  /// The mapping's batch, but with the strides of the packed b if that is packed whole.
  Nest batch;
  Nest b_batch;
  Index packed_matrix;  ///< The elements in one matrix of b that is packed whole.
};

/// One thread's share of a contraction: it lists a block's offsets, packs it and runs its strips.
class Worker {
 public:
  struct Operands {
    const std::byte* a;
    const std::byte* b;
    std::byte* c;
  };
  /// What happens to sums once they are complete. Either may be null.
  struct Sequel {
    const Ending* ending = nullptr;
    Epilogue::Follower* follower = nullptr;
  };

  static Index slot_bytes(const ProductPlan& plan);
  Worker(const ProductPlan& plan, std::byte* slot);

  /// Does one of the blocking's tasks. `split_bytes` lie between the results of two splits.
  void multiply(Index task, const Operands& operands, Index split_bytes, Sequel sequel);

 private:
  /// The offsets of the current block.
  struct Tables {
    Step steps[Blocking::kMaxSteps];
    Place rows[Blocking::kMaxRows];
    Place columns[Blocking::kMaxVectors];
    // Those in a itself, if it is packed.
    Index a_steps[Blocking::kMaxSteps];
    Index a_lanes[Blocking::kPackedStrips * kMaxLanes];
    Index a_used[Blocking::kPackedStrips * kMaxLanes];
  };

  void list_steps(Index depth_block);
  void list_vector_steps(Range steps);
  void list_rows(Range strips);
  void list_a_lanes(Range strips);
  void list_columns(Range tiles);
  const std::byte* block_of_b(Range tiles, Index depth_block, const std::byte* b);
  void pack_b(Range tiles, Index depth_block, const std::byte* b);
  void fetch_ahead(Range tiles, Index depth_block, const std::byte* b, Index strips);
  void multiply_matrix(const Share& share, const std::byte* a, const std::byte* b, Sequel sequel);
  void fetch_next_group(Index strip, const Operands& next);
  void multiply_groups(Range batch, const Operands& operands);
  void multiply_block(Range strips, const std::byte* a);
  void multiply_narrow(Range strips, const std::byte* a);
  void multiply_strips(Range strips, Range tiles);

  const ProductPlan& plan_;
  const Mapping& mapping_;
  const Blocking& blocking_;
  const FloatRoutines& floats_;
  Tables& tables_;
  Packer packer_;
  std::byte* packed_a_;
  std::byte* packed_b_;
  Strip strip_{};
  Epilogue::Follower* follower_ = nullptr;  ///< Set while the last block of the depth runs.
  Index matrix_ = 0;
  const std::byte* fetch_end_ = nullptr;

  // What the tables and packed_b_ hold, which the next matrix of a batch can often use again.
  Index listed_depth_block_ = -1;
  Step step_origin_{};  ///< What the listed steps count from, in a and in a b that is not packed.
  Range listed_strips_, listed_tiles_;
  Index column_count_ = 0;
  const std::byte* packed_from_ = nullptr;
};

}  // namespace graft::native
