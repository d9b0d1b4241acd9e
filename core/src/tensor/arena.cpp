#include <fmt/format.h>

#include <graft/core/arena.hpp>

#include "tensor/storage.hpp"

namespace graft {

Arena::Arena(const Backend& backend, std::size_t bytes)
    : block_(std::make_shared<detail::Allocation>(backend.instance_->space(), bytes)) {}

Tensor Arena::place(const Layout& layout, std::size_t offset) const {
  const auto [view, bytes] = detail::tightest_view(layout);
  if (offset % Operand::kFullAlignment != 0 || offset > block_->size() ||
      bytes > block_->size() - offset) {
    throw Error(fmt::format("{} cannot lie at offset {} of an arena of {} bytes", to_string(layout),
                            offset, block_->size()));
  }
  return detail::TensorAccess::make(
      std::make_shared<detail::Storage>(bytes, detail::Copy{block_, offset}), view);
}

}  // namespace graft
