// Operands are contracted from left to right, each pair as one batched matrix product.
#include <algorithm>

#include "operators/products.hpp"
#include "trace/node.hpp"

namespace graft::onnx::detail {
namespace {

/// The labels of the axes that "..." stands for, which are aligned at its end.
constexpr std::string_view kDots = "01234567";

/// An array with a label for each axis.
struct Term {
  Array array;
  std::string labels;

  bool has(char label) const { return labels.contains(label); }
  std::int64_t axis(char label) const { return static_cast<std::int64_t>(labels.find(label)); }
  std::int64_t extent(char label) const { return array.extent(axis(label)); }

  Array in_order(std::string_view order) const {
    Axes axes;
    for (const char label : order) {
      axes.push_back(axis(label));
    }
    return transpose(array, axes);
  }

  Shape shape_of(std::string_view some) const {
    Shape shape;
    for (const char label : some) {
      shape.push_back(extent(label));
    }
    return shape;
  }
};

std::string with_dots(std::string labels, std::size_t count) {
  expect(count <= kDots.size(), "a term of the equation has more labels than its input has axes");
  const std::size_t at = labels.find("...");
  if (at != std::string::npos) labels.replace(at, 3, kDots.substr(kDots.size() - count));
  expect(!labels.contains('.'), "a term of the equation has stray dots");
  return labels;
}

/// A label that is repeated takes the diagonal.
Term without_repeats(Term term) {
  for (std::size_t axis = term.labels.size(); axis-- > 0;) {
    const char label = term.labels[axis];
    if (term.labels.find(label) == axis) continue;
    const auto later = static_cast<std::int64_t>(axis);
    expect(term.extent(label) == term.array.extent(later), "a repeated label needs equal extents");
    const Array diagonal = along(arange(term.extent(label)), term.axis(label), term.array.rank());
    term.array = squeeze(take_along_axis(term.array, diagonal, later), later);
    term.labels.erase(axis, 1);
  }
  return term;
}

Term summed_down(Term term, std::string_view kept) {
  Axes axes;
  for (const char label : term.labels) {
    if (!kept.contains(label)) axes.push_back(term.axis(label));
  }
  std::erase_if(term.labels, [&](char label) { return !kept.contains(label); });
  return {cast(sum(term.array, axes), term.array.dtype()), term.labels};
}

/// Broadcasts the axes of extent 1 that the other term has longer.
Term stretched(const Term& term, const Term& other) {
  Shape shape = term.array.shape();
  for (const char label : other.labels) {
    if (term.has(label) && term.extent(label) == 1) shape[term.axis(label)] = other.extent(label);
  }
  return {broadcast_to(term.array, shape), term.labels};
}

Term contracted(const Term& left, const Term& right, const std::string& needed) {
  const Term a = stretched(summed_down(left, needed + right.labels), right);
  const Term b = stretched(summed_down(right, needed + left.labels), left);
  std::string batch;
  std::string rows;
  std::string inner;
  std::string columns = b.labels;
  for (const char label : a.labels) {
    std::string& shared = needed.contains(label) ? batch : inner;
    (b.has(label) ? shared : rows) += label;
    std::erase(columns, label);
  }
  expect(a.shape_of(batch + inner) == b.shape_of(batch + inner), "a label has unequal extents");
  const auto matrices = [&](const Term& term, const std::string& first, const std::string& second) {
    const auto count = [&](const std::string& some) { return element_count(term.shape_of(some)); };
    return reshape(term.in_order(batch + first + second),
                   {count(batch), count(first), count(second)});
  };
  return {reshape(product(matrices(a, rows, inner), matrices(b, inner, columns)),
                  joined(a.shape_of(batch + rows), b.shape_of(columns))),
          batch + rows + columns};
}

/// Without an arrow: the dots, and then the labels that appear once, in order.
std::string implied_output(std::string_view left) {
  std::string labels = "...";
  for (char label = 'A'; label <= 'z'; ++label) {
    if (std::ranges::count(left, label) == 1) labels += label;
  }
  return labels;
}

}  // namespace

Array einsum(std::string_view equation, const std::vector<Array>& inputs) {
  constexpr std::size_t kMostInputs = 64;
  expect(inputs.size() <= kMostInputs && equation.size() <= 16 * kMostInputs,
         "the equation is too long");
  std::string text(equation);
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  const std::string right =
      arrow == std::string::npos ? implied_output(left) : text.substr(arrow + 2);
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == ',';
  };
  expect(std::ranges::all_of(left + right, allowed), "the equation's labels must be letters");
  expect(std::ranges::count(left, ',') + 1 == std::ssize(inputs),
         "the equation needs a term for each input");

  std::vector<Term> terms;
  std::size_t dots = 0;
  for (std::size_t start = 0; const Array& input : inputs) {
    const std::string labels = left.substr(start, left.find(',', start) - start);
    start += labels.size() + 1;
    const std::size_t unnamed = input.rank() - (labels.size() - std::ranges::count(labels, '.'));
    const Term term{input, with_dots(labels, unnamed)};
    expect(term.labels.size() == input.rank(), "a term needs a label for each axis of its input");
    terms.push_back(without_repeats(term));
    dots = std::max(dots, unnamed);
  }
  const std::string output = with_dots(right, dots);
  Term result = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    std::string needed = output;
    for (const Term& later : std::span(terms).subspan(i + 1)) {
      needed += later.labels;
    }
    result = contracted(result, terms[i], needed);
  }
  result = summed_down(result, output);
  expect(std::ranges::is_permutation(result.labels, output),
         "the output's labels must be the inputs', each once");
  return result.in_order(output);
}

}  // namespace graft::onnx::detail
