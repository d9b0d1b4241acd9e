// Backends scatter only by adding. For the rest, sorting brings each row's updates together, and
// the one that is left for a row is then gathered.
#include "operators/scatter.hpp"

#include <graft/graph.hpp>

namespace graft::onnx::detail {
namespace {

Array combined(std::string_view reduction, const Array& earlier, const Array& later) {
  if (reduction == "mul") return earlier * later;
  if (reduction == "max") return maximum(earlier, later);
  return reduction == "min" ? minimum(earlier, later) : later;
}

}  // namespace

Array scatter_rows(const Array& table, const Array& rows, const Array& updates,
                   std::string_view reduction) {
  const std::int64_t count = rows.size();
  const Array listed = reshape(rows, {count});
  const Array given = reshape(updates, {count, table.extent(1)});
  if (count == 0) return table;
  if (reduction == "add") return scatter_add(table, listed, given);

  const Array order = argsort(listed);
  const Array targets = take(listed, order);
  const Array place = arange(count);
  Array values = take(given, order);
  for (std::int64_t gap = 1; reduction != "none" && gap < count; gap *= 2) {
    const Array together = (place >= gap) & (take(targets, place - gap) == targets);
    values = where(expand_dims(together, 1), combined(reduction, take(values, place - gap), values),
                   values);
  }
  const Array is_last = (place == count - 1) | (take(targets, place + 1) != targets);
  // For each row of the table, one more than its update's place, or zero.
  const Array source =
      scatter_add(zeros({table.extent(0)}, DType::i64), targets, where(is_last, place + 1, 0));
  return where(expand_dims(source > 0, 1), combined(reduction, table, take(values, source - 1)),
               table);
}

}  // namespace graft::onnx::detail
