#include "node.hpp"

#include <algorithm>
#include <atomic>
#include <graft/graph/program.hpp>
#include <graft/graph/watch.hpp>
#include <ranges>

namespace graft {
namespace detail {
namespace {

std::atomic<std::uint64_t> serials{0};

}  // namespace

std::uint64_t next_serial() { return serials.load(std::memory_order_relaxed); }

Array Operation::pull_back(const Array& /*result*/, const Array& /*cotangent*/,
                           std::size_t /*input*/) const {
  throw Error(name() + " has no derivative");
}

MapValue Computation::emit(MapBuilder& /*builder*/, std::span<const MapValue> /*inputs*/,
                           DType /*dtype*/) const {
  throw Error(name() + " cannot be part of a Map");
}

AnyProblem Computation::problem_before(const MapProgram& /*epilogue*/,
                                       std::span<const Operand> /*operands*/) const {
  throw Error(name() + " takes no epilogue");
}

Node::Node(std::shared_ptr<const Operation> applied, std::vector<Array> arguments, DType type,
           const Shape& extents)
    : operation(std::move(applied)),
      inputs(std::move(arguments)),
      dtype(type),
      marks(operation->marks()),
      serial(serials.fetch_add(1, std::memory_order_relaxed)),
      shape(extents),
      label(Label::current()) {
  element_count(shape);
  for (const Array& input : inputs) {
    marks |= input.node().marks;
  }
}

// Frees a long chain in a loop, where destructors calling each other would overflow the stack.
Node::~Node() {
  thread_local std::vector<Array>* pending = nullptr;
  if (pending) {
    std::ranges::move(inputs, std::back_inserter(*pending));
    return;
  }
  pending = &inputs;
  while (!inputs.empty()) {
    const Array last = std::move(inputs.back());
    inputs.pop_back();
  }
  pending = nullptr;
}

Array with_inputs(const Array& array, Arrays inputs) {
  const Node& node = array.node();
  if (std::ranges::equal(inputs, node.inputs, is_same)) return array;
  auto copy = std::make_shared<Node>(node.operation, std::move(inputs), node.dtype, node.shape);
  if (node.label) copy->label = node.label;
  return Array(std::move(copy));
}

Arrays chained(std::span<const Array> front, std::span<const Array> back) {
  Arrays all;
  all.reserve(front.size() + back.size());
  all.assign(front.begin(), front.end());
  all.insert(all.end(), back.begin(), back.end());
  return all;
}

Array placeholder_like(const Array& model) { return placeholder(model.dtype(), model.shape()); }

Arrays placeholders_like(std::span<const Array> models) {
  return {std::from_range, models | std::views::transform(placeholder_like)};
}

std::vector<bool> which_have_values(std::span<const Array> arrays) {
  return {std::from_range, arrays | std::views::transform(&Array::has_value)};
}

Arrays scattered_over(std::span<const Array> arrays, const std::vector<bool>& marked) {
  Arrays places(marked.size());
  auto next = arrays.begin();
  for (std::size_t i = 0; i < places.size() && next != arrays.end(); ++i) {
    if (marked[i]) places[i] = *next++;
  }
  return places;
}

Arrays in_dependency_order(std::span<const Array> outputs, const ArrayTest& is_left_out) {
  struct Visit {
    const Array* array;
    std::size_t next_input = 0;
  };
  std::vector<Array> order;
  NodeMap<bool> seen;
  std::vector<Visit> path;
  // Most graphs are a loop's body or a short expression, for which growing takes most of the time.
  constexpr std::size_t kShort = 16;
  order.reserve(kShort);
  path.reserve(kShort);
  const auto reach = [&](const Array& array) {
    if (is_left_out && is_left_out(array)) return;
    if (seen.insert(array, true)) path.push_back({&array});
  };
  for (const Array& output : outputs) {
    reach(output);
    while (!path.empty()) {
      const Node& node = path.back().array->node();
      if (path.back().next_input < node.inputs.size()) {
        reach(node.inputs[path.back().next_input++]);
      } else {
        order.push_back(*path.back().array);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace detail

Array::Array(Tensor tensor) {
  if (!tensor.is_constant()) {
    if (!tensor.is_unique()) tensor = tensor.clone();
    tensor.freeze();
  }
  auto constant = std::make_shared<detail::Constant>(std::move(tensor));
  const Layout& layout = constant->tensor.layout();
  *this = detail::make_array(std::move(constant), {}, layout.dtype, layout.shape);
}

const detail::Node& Array::node() const {
  if (!node_) throw Error("an array is used that holds nothing; it may have been moved or donated");
  return *node_;
}

DType Array::dtype() const { return node().dtype; }
const Shape& Array::shape() const { return node().shape; }
bool Array::is_evaluated() const {
  return detail::operation_of<detail::Constant>(*this) != nullptr;
}

Tensor Array::only_element() const {
  if (size() == 1) return tensor().reshape({});
  throw ShapeError("item: an array of " + to_string(*this) + " is not one element; use to_vector");
}

const Tensor& Array::tensor() const {
  if (const auto* constant = detail::operation_of<detail::Constant>(*this)) return constant->tensor;
  const bool traced =
      std::ranges::any_of(detail::in_dependency_order({this, 1}), [](const Array& source) {
        return detail::operation_of<detail::Placeholder>(source) != nullptr;
      });
  throw Error("an array of " + to_string(*this) + " is read before it is computed; " +
              (traced ? "it comes from an argument of a function that is being compiled or traced, "
                        "so return it, or branch with cond() or where()"
                      : "call evaluate(runtime, array) first"));
}

std::string to_string(const Array& array) {
  return to_string(Layout::dense(array.dtype(), array.shape()));
}

Array on(std::string_view backend, const Array& x) {
  return detail::make_array(std::make_shared<detail::Pin>(backend), {x}, x.dtype(), x.shape());
}

Array placeholder(DType dtype, const Shape& shape) {
  return detail::make_array(std::make_shared<detail::Placeholder>(), {}, dtype, shape);
}

}  // namespace graft
