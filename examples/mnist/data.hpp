#pragma once

#include <graft/io.hpp>
#include <graft/nn/dataset.hpp>

/// Where Debian's dataset-fashion-mnist puts its files.
inline constexpr const char* kFashionMnist = "/usr/share/datasets/fashion-mnist";

/// The images and labels of the part "train" or "t10k", from IDX files that may be gzipped.
inline graft::nn::Dataset load_mnist(const std::filesystem::path& folder, const std::string& part) {
  const auto read = [&](const std::string& name) {
    const std::filesystem::path plain = folder / (part + name);
    return graft::io::read_idx(exists(plain) ? plain.string() : plain.string() + ".gz");
  };
  graft::Tensor images = read("-images-idx3-ubyte");
  return {std::move(images), read("-labels-idx1-ubyte")};
}
