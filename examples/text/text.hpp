#pragma once

#include <graft/io.hpp>
#include <graft/nn/dataset.hpp>
#include <map>

/// A text as numbers, one for each UTF-8 character.
struct Text {
  std::vector<std::string> alphabet;
  std::vector<std::int32_t> numbers;

  /// A byte order mark is dropped, and so is the carriage return of a line's end.
  explicit Text(const std::filesystem::path& path) {
    graft::io::InputFile file(path);
    std::string_view rest(reinterpret_cast<const char*>(file.map().data()), file.size());
    if (rest.contains('\0')) file.refuse("it is not text; save it as UTF-8");
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    std::map<std::string_view, std::int32_t> known;
    while (!rest.empty()) {
      if (rest.starts_with("\r\n")) rest.remove_prefix(1);
      std::size_t size = 1;
      while ((rest[0] & 0xC0) == 0xC0 && size < rest.size() && (rest[size] & 0xC0) == 0x80) {
        ++size;
      }
      const auto [entry, is_new] = known.try_emplace(rest.substr(0, size), known.size());
      if (is_new) alphabet.emplace_back(entry->first);
      numbers.push_back(entry->second);
      rest.remove_prefix(size);
    }
  }

  /// Runs of `length` characters, whose targets are their successors.
  graft::nn::Dataset runs(std::int64_t length) const {
    const std::int64_t count = (std::ssize(numbers) - 1) / length;
    const auto from = [&](std::size_t first) {
      return graft::Tensor::from({count, length},
                                 std::span(numbers).subspan(first, count * length));
    };
    return {from(0), from(1)};
  }
};
