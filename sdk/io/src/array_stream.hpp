#pragma once

#include <zlib.h>

#include <graft/io/file.hpp>

#include "elements.hpp"

namespace graft::io {

/// A file that is a header and then one array's elements, unpacked on the way if it is gzipped.
class ArrayStream {
 public:
  /// `format` names it in errors.
  ArrayStream(const std::filesystem::path& file, std::string_view format);

  /// The header's next `count` bytes.
  std::string read_header(std::size_t count) const;

  /// The rest of the file, which must be just what the header says.
  Tensor read_array(const ArrayHeader& header, std::uint64_t max_bytes) const;

  [[noreturn]] void refuse(std::string_view cause) const { file_.refuse(cause); }
  /// For a file of another format, which starts with these bytes.
  [[noreturn]] void refuse_start(std::string_view start) const;

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  std::size_t read_some(std::span<std::byte> target) const;
  void check_size(const ArrayHeader& header, std::uint64_t max_bytes) const;
  [[noreturn]] void refuse_as_short(const ArrayHeader& header, std::uint64_t held) const;

  InputFile file_;
  std::string_view format_;
  std::unique_ptr<gzFile_s, Close> stream_;
};

}  // namespace graft::io
