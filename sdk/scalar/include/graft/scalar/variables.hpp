#pragma once

#include <graft/scalar/active.hpp>
#include <iterator>

namespace graft::scalar {

// NOLINTBEGIN(readability-const-return-type): an element is made when it is asked for. As a const
// value it binds to `auto&`, and assigning to it does not compile.

/// What `grad` passes to its function: a read-only, random-access view of the inputs as active
/// numbers. It stores nothing for them.
template <Scalar T = double>
class Variables {
 public:
  using value_type = Active<T>;

  class Iterator {
   public:
    using value_type = Active<T>;
    using reference = const Active<T>;
    using pointer = void;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::random_access_iterator_tag;

    Iterator() = default;
    Iterator(const T* value, detail::Id id) : value_(value), id_(id) {}

    reference operator*() const { return Active<T>::with_id(*value_, id_); }
    reference operator[](difference_type offset) const { return *(*this + offset); }

    Iterator& operator+=(difference_type offset) {
      value_ += offset;
      id_ += offset;
      return *this;
    }
    Iterator& operator-=(difference_type offset) { return *this += -offset; }
    Iterator& operator++() { return *this += 1; }
    Iterator& operator--() { return *this -= 1; }
    Iterator operator++(int) { return std::exchange(*this, *this + 1); }
    Iterator operator--(int) { return std::exchange(*this, *this - 1); }

    friend Iterator operator+(Iterator at, difference_type offset) { return at += offset; }
    friend Iterator operator+(difference_type offset, Iterator at) { return at += offset; }
    friend Iterator operator-(Iterator at, difference_type offset) { return at -= offset; }
    friend difference_type operator-(Iterator a, Iterator b) { return a.value_ - b.value_; }
    friend bool operator==(Iterator a, Iterator b) { return a.value_ == b.value_; }
    friend auto operator<=>(Iterator a, Iterator b) { return a.value_ <=> b.value_; }

   private:
    const T* value_ = nullptr;
    detail::Id id_ = 0;
  };

  Variables(Iterator first, std::size_t size) : first_(first), size_(size) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  const Active<T> operator[](std::size_t position) const { return first_[position]; }
  const Active<T> front() const { return *first_; }
  const Active<T> back() const { return first_[size_ - 1]; }

  Iterator begin() const { return first_; }
  Iterator end() const { return first_ + size_; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }

  /// As std::span's.
  Variables first(std::size_t count) const { return {first_, count}; }
  Variables last(std::size_t count) const { return subspan(size_ - count); }
  Variables subspan(std::size_t offset, std::size_t count = std::dynamic_extent) const {
    return {first_ + offset, count == std::dynamic_extent ? size_ - offset : count};
  }

 private:
  Iterator first_;
  std::size_t size_;
};
// NOLINTEND(readability-const-return-type)

}  // namespace graft::scalar

template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<graft::scalar::Variables<T>> = true;
template <class T>
inline constexpr bool std::ranges::enable_view<graft::scalar::Variables<T>> = true;
