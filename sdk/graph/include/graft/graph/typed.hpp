// Vectors and matrices whose sizes, element type and, if wanted, backend are part of the type, so
// that a mismatch does not compile. Each is an Array, and can be used as one.
#pragma once

#include <graft/graph/elementwise.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/views.hpp>

namespace graft {

/// A backend's name as a template argument. The empty one follows the routes.
template <std::size_t Size>
struct BackendTag {
  constexpr BackendTag(const char (&text)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) {
      characters[i] = text[i];
    }
  }
  constexpr std::string_view name() const { return {characters, Size - 1}; }

  char characters[Size]{};
};

template <class T, BackendTag Tag, std::int64_t... Extents>
class Typed : public Array {
 public:
  /// Throws unless the array has this dtype and shape. The tag pins it as `on` does.
  explicit Typed(const Array& array)
      : Array(Tag.name().empty() || array.is_evaluated() ? array : on(Tag.name(), array)) {
    if (dtype() != dtype_of<T> || shape() != Shape{Extents...}) {
      throw ShapeError("an array of " + to_string(array) + " is taken for " +
                       to_string(Layout::dense(dtype_of<T>, {Extents...})));
    }
  }

  /// The elements, in row-major order.
  template <class... Values>
    requires(sizeof...(Values) == (Extents * ... * 1) && (std::is_arithmetic_v<Values> && ...))
  explicit(sizeof...(Values) == 1) Typed(Values... values)
      : Array(Array::from<T>({Extents...}, {static_cast<T>(values)...})) {}
};

template <std::int64_t Size, class T = float, BackendTag Tag = "">
using Vector = Typed<T, Tag, Size>;

/// A linear map from Vector<Columns> to Vector<Rows>.
template <std::int64_t Rows, std::int64_t Columns, class T = float, BackendTag Tag = "">
using Matrix = Typed<T, Tag, Rows, Columns>;

namespace detail {

template <class T, BackendTag A, class U, BackendTag B>
constexpr void expect_one_space() {
  static_assert(std::is_same_v<T, U>, "the operands have different element types");
  static_assert(A.name() == B.name(),
                "the operands are on different backends; convert one with on<\"NAME\">(x)");
}

template <class Left, class Right>
constexpr void expect_one_size() {
  static_assert(std::is_same_v<Left, Right>, "the operands have different sizes");
}

template <std::int64_t... Extents>
struct Sizes {};

}  // namespace detail

/// The same value with another tag. Work that already has a backend stays there.
template <BackendTag To, class T, BackendTag From, std::int64_t... Extents>
Typed<T, To, Extents...> on(const Typed<T, From, Extents...>& x) {
  return Typed<T, To, Extents...>(static_cast<const Array&>(x));
}

template <class T, BackendTag A, std::int64_t... M, class U, BackendTag B, std::int64_t... N>
Typed<T, A, M...> operator+(const Typed<T, A, M...>& a, const Typed<U, B, N...>& b) {
  detail::expect_one_space<T, A, U, B>();
  detail::expect_one_size<detail::Sizes<M...>, detail::Sizes<N...>>();
  return Typed<T, A, M...>(Array(a) + Array(b));
}

template <class T, BackendTag Tag, std::int64_t... N>
Typed<T, Tag, N...> operator-(const Typed<T, Tag, N...>& x) {
  return Typed<T, Tag, N...>(-Array(x));
}

template <class T, BackendTag A, std::int64_t... M, class U, BackendTag B, std::int64_t... N>
Typed<T, A, M...> operator-(const Typed<T, A, M...>& a, const Typed<U, B, N...>& b) {
  return a + -b;
}

template <class T, BackendTag Tag, std::int64_t... N>
Typed<T, Tag, N...> operator*(const Typed<T, Tag, N...>& x, Number factor) {
  return Typed<T, Tag, N...>(Array(x) * factor.value());
}

template <class T, BackendTag Tag, std::int64_t... N>
Typed<T, Tag, N...> operator*(Number factor, const Typed<T, Tag, N...>& x) {
  return x * factor;
}

template <class T, BackendTag Tag, std::int64_t... N>
Typed<T, Tag, N...> operator/(const Typed<T, Tag, N...>& x, Number divisor) {
  return Typed<T, Tag, N...>(Array(x) / divisor.value());
}

/// A map applied to a vector, or composed with another.
template <class T, BackendTag A, std::int64_t Rows, std::int64_t Columns, class U, BackendTag B,
          std::int64_t Inner, std::int64_t... Rest>
Typed<T, A, Rows, Rest...> operator*(const Typed<T, A, Rows, Columns>& a,
                                     const Typed<U, B, Inner, Rest...>& b) {
  detail::expect_one_space<T, A, U, B>();
  static_assert(Columns == Inner,
                "the matrix needs as many columns as what it multiplies has rows");
  return Typed<T, A, Rows, Rest...>(matmul(a, b));
}

/// Two vectors have a `dot` and an `outer` product.
template <class T, BackendTag A, std::int64_t Size, class U, BackendTag B, std::int64_t... N>
void operator*(const Typed<T, A, Size>&, const Typed<U, B, N...>&) = delete;

template <class T, BackendTag Tag, std::int64_t Rows, std::int64_t Columns>
Matrix<Columns, Rows, T, Tag> transpose(const Typed<T, Tag, Rows, Columns>& a) {
  return Matrix<Columns, Rows, T, Tag>(transpose(Array(a)));
}

template <class T, BackendTag A, std::int64_t M, class U, BackendTag B, std::int64_t N>
Matrix<M, N, T, A> outer(const Typed<T, A, M>& a, const Typed<U, B, N>& b) {
  detail::expect_one_space<T, A, U, B>();
  return Matrix<M, N, T, A>(outer(Array(a), Array(b)));
}

template <class T, BackendTag A, std::int64_t M, class U, BackendTag B, std::int64_t N>
Typed<T, A> dot(const Typed<T, A, M>& a, const Typed<U, B, N>& b) {
  detail::expect_one_space<T, A, U, B>();
  detail::expect_one_size<detail::Sizes<M>, detail::Sizes<N>>();
  return Typed<T, A>(dot(Array(a), Array(b)));
}

/// Euclidean for a vector, and Frobenius for a matrix.
template <class T, BackendTag Tag, std::int64_t... N>
Typed<T, Tag> norm(const Typed<T, Tag, N...>& x) {
  return Typed<T, Tag>(norm(Array(x)));
}

template <class T, BackendTag A, std::int64_t... M, class U, BackendTag B, std::int64_t... N>
Typed<T, A> distance(const Typed<T, A, M...>& a, const Typed<U, B, N...>& b) {
  return norm(a - b);
}

}  // namespace graft
