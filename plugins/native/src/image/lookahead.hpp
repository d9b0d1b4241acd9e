#pragma once

#include <span>

#include "loops/range.hpp"

namespace graft::native {

/// Parts of images that a task will soon need, dealt out for its products to fetch meanwhile.
class Lookahead {
 public:
  /// At most three: the source, the result and the residual.
  void add(const void* image, Range bytes) {
    parts_[count_++] = {static_cast<const std::byte*>(image) + bytes.first,
                        static_cast<std::size_t>(bytes.size())};
  }

  /// What product `turn` of `turns` should fetch. With no images, that is `otherwise`.
  std::span<const std::byte> share(Index turn, Index turns,
                                   std::span<const std::byte> otherwise) const {
    if (count_ == 0 || turn >= turns / count_ * count_) return otherwise;
    const std::span<const std::byte> part = parts_[turn % count_];
    const Range piece = Range{0, std::ssize(part)}.part(turn / count_, turns / count_);
    return part.subspan(piece.first, piece.size());
  }

 private:
  std::array<std::span<const std::byte>, 3> parts_;
  Index count_ = 0;
};

}  // namespace graft::native
