#include <fmt/format.h>

#include <cstring>
#include <graft/core/backend.hpp>

#include "call/overlap.hpp"

namespace graft {

using detail::Allocation;
using detail::Storage;
using detail::TensorAccess;

namespace detail {

std::pair<View, std::size_t> tightest_view(const Layout& layout) {
  const auto [low, high] = View{layout}.bounds();
  return {View{layout, -low}, (high - low) * size_of(layout.dtype)};
}

std::uint64_t layout_key(const Layout& layout, std::uint32_t alignment) {
  constexpr std::size_t kShapeBits = 48;
  const std::size_t bits = kShapeBits / std::max<std::size_t>(layout.rank(), 1);
  std::uint64_t shape = 0;
  std::int64_t stride = 1;
  for (std::size_t axis = layout.rank(); axis-- > 0;) {
    if (layout.shape[axis] >> bits != 0 || layout.strides[axis] != stride) return 0;
    shape = shape << bits | layout.shape[axis];
    stride *= layout.shape[axis];
  }
  return shape << 16 | static_cast<std::uint64_t>(layout.dtype) << 8 | layout.rank() << 4 |
         std::countr_zero(alignment);
}

Binding TensorAccess::acquire(const Tensor& tensor, Instance* space, Access access, bool may_sync) {
  const bool whole = access == Access::overwrite && tensor.covers_storage();
  Binding binding = tensor.storage().acquire({space, access, whole, may_sync});
  binding.buffer.offset += tensor.byte_offset_;
  return binding;
}

}  // namespace detail

namespace {

const std::byte* readable_on_host(const Tensor& tensor) {
  const graft_buffer buffer = TensorAccess::acquire(tensor, nullptr, Access::read, true).buffer;
  return static_cast<const std::byte*>(buffer.memory) + buffer.offset;
}

}  // namespace

Tensor::Tensor(std::shared_ptr<Storage> storage, const View& view)
    : storage_(std::move(storage)),
      byte_offset_(view.size() == 0 ? 0 : view.offset * size_of(view.dtype)),
      alignment_(view.alignment()),
      view_(view) {
  if (storage_->is_wrapped()) {
    const std::uintptr_t bits =
        reinterpret_cast<std::uintptr_t>(storage_->host_address()) | alignment_;
    alignment_ = static_cast<std::uint32_t>(bits & -bits);
  }
  layout_key_ = detail::layout_key(view_, alignment_);
}

Tensor::Tensor(DType dtype, const Shape& shape) : Tensor(Layout::dense(dtype, shape)) {}

Tensor::Tensor(const Layout& layout) {
  const auto [view, bytes] = detail::tightest_view(layout);
  *this = Tensor(std::make_shared<Storage>(bytes), view);
}

Tensor Tensor::zeros(DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  const auto bytes = tensor.overwrite_bytes();
  std::memset(bytes.data(), 0, bytes.size());
  return tensor;
}

void Tensor::expect_count(const Layout& layout, std::size_t count) {
  if (count != static_cast<std::size_t>(layout.size())) {
    throw ShapeError(fmt::format("the shape {} needs {} values, not {}", to_string(layout.shape),
                                 layout.size(), count));
  }
}

Tensor Tensor::wrap(const Layout& layout, const void* first, bool writable,
                    std::shared_ptr<void> owner) {
  const auto [view, bytes] = detail::tightest_view(layout);
  const std::size_t element = size_of(layout.dtype);
  if (bytes > 0 && (!first || reinterpret_cast<std::uintptr_t>(first) % element != 0)) {
    throw Error(fmt::format("wrapped {} needs an address that is a multiple of {}, not {}",
                            name_of(layout.dtype), element, first));
  }
  if (bytes == 0) return Tensor(layout);
  auto* lowest = static_cast<std::byte*>(const_cast<void*>(first)) - view.offset * element;
  auto memory = std::make_shared<Allocation>(lowest, bytes, std::move(owner));
  return {std::make_shared<Storage>(std::move(memory), writable), view};
}

Tensor Tensor::deferred(DType dtype, const Shape& shape, Storage::Source source) {
  const auto [view, bytes] = detail::tightest_view(Layout::dense(dtype, shape));
  return Tensor(std::make_shared<Storage>(bytes, std::move(source)), view).freeze();
}

Storage& Tensor::storage() const {
  if (!storage_) throw Error("a tensor is used that holds nothing; give it a dtype and shape");
  return *storage_;
}

bool Tensor::covers_storage() const {
  Layout forwards = view_;
  for (std::int64_t& stride : forwards.strides) {
    stride = std::abs(stride);
  }
  return size() * size_of(dtype()) == storage().size() && forwards.is_dense(forwards.axis_order());
}

Operand Tensor::operand() const {
  Operand operand(view_);
  operand.alignment = alignment_;
  operand.constant = is_constant();
  return operand;
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (const std::optional<View> reshaped = view_.reshaped(shape)) return view(*reshaped);
  throw ShapeError(fmt::format("reshape: {} cannot become {} without a copy; clone it first",
                               to_string(view_), to_string(shape)));
}

Tensor Tensor::view(const View& view) const {
  const auto [low, high] = view.bounds();
  if (view.dtype != dtype() || low < 0 || high * size_of(dtype()) > storage().size()) {
    throw ShapeError(fmt::format("a view of {} at offset {} does not fit {} bytes of {}",
                                 to_string(view), view.offset, storage().size(), name_of(dtype())));
  }
  return {storage_, view};
}

void Tensor::expect_contiguous(DType dtype) const {
  if (dtype != view_.dtype) {
    throw ShapeError(
        fmt::format("a tensor of {} is accessed as {}", to_string(view_), name_of(dtype)));
  }
  if (!view_.contiguous()) {
    throw ShapeError(
        fmt::format("a tensor of {} is not contiguous; use to_vector or clone", to_string(view_)));
  }
}

const void* Tensor::contiguous_data(DType dtype) const {
  const std::byte* ready = storage().ready_on_host(false);
  expect_contiguous(dtype);
  if (ready) return ready + byte_offset_;
  return size() == 0 ? nullptr : readable_on_host(*this);
}

std::span<const std::byte> Tensor::read_bytes() const {
  return {static_cast<const std::byte*>(contiguous_data(dtype())), size() * size_of(dtype())};
}

WriteGuard<std::byte> Tensor::overwrite_bytes() const {
  return {*this, dtype(), Access::overwrite};
}

std::span<std::byte> Tensor::open_guard(DType dtype, Access access) const {
  const bool whole = covers_storage();
  expect_contiguous(dtype);
  return {storage().open_guard(access, whole) + byte_offset_, size() * size_of(dtype)};
}

void Tensor::close_guard(bool finished) const noexcept { storage_->close_guard(finished); }

Tensor Tensor::clone() const {
  Tensor copy = like(*this);
  if (size() == 0) return copy;
  const std::byte* source = readable_on_host(*this);
  const auto element = static_cast<std::ptrdiff_t>(size_of(dtype()));
  // The innermost axes that are contiguous move as one run.
  Layout outer = view_;
  std::int64_t run = 1;
  for (std::size_t axis = rank(); axis-- > 0;) {
    if (shape()[axis] != 1 && view_.strides[axis] != run) break;
    run *= std::exchange(outer.shape[axis], 1);
  }
  const auto bytes = copy.overwrite_bytes();
  std::byte* target = bytes.data();
  for_each_offset(outer, [&](std::int64_t offset) {
    std::memcpy(target, source + offset * element, run * element);
    target += run * element;
  });
  return copy;
}

void Tensor::resize(const Shape& shape) { *this = Tensor(dtype(), shape); }

const Tensor& Tensor::freeze() const {
  storage().freeze();
  return *this;
}

bool Tensor::thaw() {
  if (!is_unique()) return false;
  storage().thaw();
  return true;
}

bool Tensor::is_constant() const { return storage().is_constant(); }
bool Tensor::is_unique() const { return !storage().is_wrapped() && storage_.use_count() == 1; }

bool Tensor::may_overlap(const Tensor& other) const {
  return *this && other && detail::overlap(*this, other) != detail::Overlap::none;
}

void Tensor::sync(const Backend& backend) const {
  if (size() > 0) storage().acquire({.space = backend.instance_->space()});
}

bool Tensor::is_current(const Backend& backend) const {
  return storage().is_current(backend.instance_->space());
}

void Tensor::drop(const Backend& backend) const { storage().drop(backend.instance_->space()); }

}  // namespace graft
