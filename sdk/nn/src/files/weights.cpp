#include <graft/nn/checkpoint.hpp>

#include "files/stored.hpp"

namespace graft::nn {
namespace {

bool holds_checkpoint(const std::filesystem::path& file) {
  try {
    return is_regular_file(file) && detail::StoredArrays(file).is_checkpoint();
  } catch (const io::FileError&) {
    return false;
  }
}

}  // namespace

void save_weights(const std::filesystem::path& file, const Network& network) {
  io::TensorFile contents;
  for (const Variable& variable : network.variables()) {
    contents.tensors[variable.name] = variable.value.tensor();
  }
  detail::write_finite(file, std::move(contents), [&] {
    if (!holds_checkpoint(file)) return;
    detail::refuse(file,
                   "it is a checkpoint, whose training state would be lost; use another file");
  });
}

void load_weights(const std::filesystem::path& file, Network& network, const LoadOptions& options) {
  detail::StoredArrays stored(file);
  std::vector<Array> values;
  for (const Variable& variable : network.variables()) {
    values.push_back(stored.take(options.prefix + variable.name, variable.value));
  }
  std::vector<std::string> extra = stored.rest();
  std::erase_if(extra, [&](const std::string& name) {
    return options.allow_extra || !name.starts_with(options.prefix) ||
           (stored.is_checkpoint() && name.starts_with(options.prefix + detail::kOptimizerPrefix));
  });
  stored.refuse_extra(extra, "set allow_extra to load the rest");
  network.set_values(values);
}

}  // namespace graft::nn
