// Between a tensor's elements and their bytes in a file.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <graft/core/tensor.hpp>

namespace graft::io {

static_assert(std::endian::native == std::endian::little, "the writers store the host's bytes");

/// The array that a file's header describes.
struct ArrayHeader {
  DType dtype = DType::u8;
  Shape shape{};
  std::endian byte_order = std::endian::little;

  /// A double, since the extents' product may overflow any integer.
  double data_bytes() const {
    auto bytes = static_cast<double>(size_of(dtype));
    for (const std::int64_t extent : shape) {
      bytes *= static_cast<double>(extent);
    }
    return bytes;
  }

  std::string claim() const {
    return fmt::format("{} {}, which is {:.15g} bytes", name_of(dtype), to_string(shape),
                       data_bytes());
  }

  /// Makes the stored bytes valid elements.
  void decode(std::span<std::byte> data) const {
    const std::size_t width = size_of(dtype);
    if (dtype == DType::boolean) {
      std::ranges::replace_if(data, [](std::byte b) { return b > std::byte{1}; }, std::byte{1});
    } else if (byte_order != std::endian::native && width > 1) {
      for (std::size_t first = 0; first < data.size(); first += width) {
        std::ranges::reverse(data.subspan(first, width));
      }
    }
  }
};

}  // namespace graft::io
