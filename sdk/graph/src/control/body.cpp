#include "control/body.hpp"

#include "control/compound.hpp"
#include "fingerprint.hpp"
#include "operations/elementwise.hpp"
#include "region.hpp"

namespace graft::detail {
namespace {

Closure close(std::span<const Array> parameters, std::span<const Array> results,
              const ArrayTest& is_inside) {
  Arrays placeholders;
  Arrays captured;
  NodeMap<Array> copies;
  for (const Array& parameter : parameters) {
    copies.insert(parameter, placeholders.emplace_back(placeholder_like(parameter)));
  }
  const auto copies_of = [&](std::span<const Array> arrays) {
    Arrays found;
    found.reserve(arrays.size());
    for (const Array& array : arrays) {
      if (!copies.find(array)) {
        // A literal stays in the body, where it needs no memory.
        const bool stays = is_literal(*array.node().operation);
        copies.insert(array, stays ? array : placeholders.emplace_back(placeholder_like(array)));
        if (!stays) captured.push_back(array);
      }
      found.push_back(copies.at(array));
    }
    return found;
  };
  const auto is_left_out = [&](const Array& array) {
    return copies.find(array) != nullptr || !is_inside(array);
  };
  for (const Array& array : in_dependency_order(results, is_left_out)) {
    copies.insert(array, with_inputs(array, copies_of(array.node().inputs)));
  }
  Arrays copied_results = copies_of(results);
  return {{std::move(placeholders), std::move(copied_results)}, std::move(captured)};
}

}  // namespace

Body::Body(Arrays parameters, Arrays results)
    : parameters_(std::move(parameters)),
      results_(std::move(results)),
      values_(in_dependency_order(chained(parameters_, results_))),
      fingerprint_(bytes_of(parameters_.size()) + fingerprint_of(values_, results_)) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    numbers_.insert(values_[i], i);
  }
}

Arrays Body::apply(std::span<const Array> wanted, Arrays arguments) const {
  return substituted(wanted, parameters_, std::move(arguments));
}

std::vector<bool> Body::parameters_behind(std::span<const Array> wanted) const {
  std::vector<bool> behind(parameters_.size());
  for (const Array& value : in_dependency_order(wanted)) {
    if (number_of(value) < behind.size()) behind[number_of(value)] = true;
  }
  return behind;
}

Closure close_over(std::span<const Array> parameters, std::span<const Array> results) {
  const Region region(results, parameters);
  return close(parameters, results,
               [&](const Array& array) { return region.find(array).has_value(); });
}

Closure close_since(std::uint64_t serial, std::span<const Array> parameters,
                    std::span<const Array> results, const Body* earlier) {
  return close(parameters, results, [&](const Array& array) {
    const Array& work = is_result(array) ? input_of(array, 0) : array;
    const bool is_own =
        work.node().serial >= serial || (earlier != nullptr && earlier->holds(work));
    return is_own && !array.is_evaluated() && operation_of<Placeholder>(array) == nullptr;
  });
}

}  // namespace graft::detail
