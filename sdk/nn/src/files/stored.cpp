#include "files/stored.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace graft::nn::detail {
namespace {

bool is_finite(const Tensor& tensor) {
  const auto finite = [](auto value) { return std::isfinite(value); };
  if (!is_float(tensor.dtype())) return true;
  if (tensor.dtype() == DType::f64) return std::ranges::all_of(tensor.to_vector<double>(), finite);
  return std::ranges::all_of(io::convert(tensor, DType::f32).to_vector<float>(), finite);
}

/// Such as "a, b, c and 5 more".
std::string some_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 3);
  return fmt::format("{}", fmt::join(std::span(names).first(shown), ", ")) +
         (shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace

void refuse(const std::filesystem::path& file, std::string_view cause) {
  throw io::FileError(fmt::format("{}: {}", file.string(), cause));
}

void write_finite(const std::filesystem::path& file, io::TensorFile contents,
                  const io::Precondition& precondition) {
  for (const auto& [name, tensor] : contents.tensors) {
    if (!is_finite(tensor)) {
      refuse(file, name + " is not finite, so nothing is saved; try a lower learning rate");
    }
  }
  contents.metadata["format"] = "pt";  // Hugging Face's loaders ask for it.
  io::write_safetensors(file, contents, precondition);
}

StoredArrays::StoredArrays(std::filesystem::path file)
    : file_(std::move(file)), contents_(io::read_safetensors(file_)) {}

Array StoredArrays::take(const std::string& name, const Array& model) {
  const auto entry = contents_.tensors.extract(name);
  if (!entry) {
    refuse(fmt::format("it lacks {}, {}{}", name, to_string(model),
                       contents_.tensors.empty() ? "" : "; it has " + some_of(rest())));
  }
  Tensor& tensor = entry.mapped();
  if (tensor.shape() != model.shape() || is_float(tensor.dtype()) != is_float(model.dtype())) {
    refuse(fmt::format("its {} is {}, but the network's is {}", name,
                       to_string(Layout::dense(tensor.dtype(), tensor.shape())), to_string(model)));
  }
  try {
    tensor = io::convert(tensor, model.dtype());
  } catch (const ShapeError& error) {
    refuse(fmt::format("its {}: {}", name, error.what()));
  }
  return Array(std::move(tensor));
}

std::vector<std::string> StoredArrays::rest() const {
  std::vector<std::string> names;
  names.reserve(contents_.tensors.size());
  for (const auto& [name, tensor] : contents_.tensors) {
    names.push_back(name);
  }
  return names;
}

void StoredArrays::refuse_extra(const std::vector<std::string>& names,
                                std::string_view remedy) const {
  if (names.empty()) return;
  refuse(fmt::format("there is no place for its {}; {}", some_of(names), remedy));
}

}  // namespace graft::nn::detail
