#include "loader/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <boost/dll/shared_library.hpp>
#include <fstream>
#include <graft/types/error.hpp>

#include "backend/table.hpp"

// The linker defines it as this library's own ELF header.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

namespace graft::detail {
namespace {

namespace fs = std::filesystem;

/// dlopen dies of SIGBUS on a truncated library, and calls one for another CPU a missing file.
void check_elf(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error && fs::is_symlink(file) && !fs::exists(fs::status(file, error))) {
    throw Error(fmt::format("it is a dangling link to {}", fs::read_symlink(file).string()));
  }
  std::ifstream stream;
  if (!error) stream.open(file, std::ios::binary);
  if (!stream.is_open()) {
    if (!error) error.assign(errno, std::generic_category());
    throw Error(error == std::errc::not_supported ? "it is not a regular file"
                                                  : "it cannot be read: " + error.message());
  }
  if (size == 0) throw Error("the file is empty");

  const auto read = [&](auto& record) {
    stream.read(reinterpret_cast<char*>(&record), sizeof(record));
  };
  const auto expect_within = [&](std::uintmax_t offset, std::uintmax_t bytes) {
    if (offset <= size && bytes <= size - offset) return;
    throw Error(fmt::format("the library is truncated at {} bytes", size));
  };
  ElfW(Ehdr) header{};
  read(header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    throw Error("it is not a shared library: it has no ELF header");
  }
  expect_within(0, sizeof(header));
  if (header.e_machine != __ehdr_start.e_machine ||
      header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS]) {
    throw Error(fmt::format("it is built for another architecture (ELF machine {}, class {})",
                            header.e_machine, header.e_ident[EI_CLASS]));
  }
  // The table of sections comes last, so this finds a cut anywhere, unless it was stripped.
  expect_within(header.e_shoff, header.e_shnum * sizeof(ElfW(Shdr)));
  expect_within(header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr)));
  stream.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    read(segment);
    expect_within(segment.p_offset, segment.p_filesz);
  }
}

boost::dll::shared_library load(const fs::path& file) {
  namespace mode = boost::dll::load_mode;
  try {
    boost::dll::shared_library library(file, mode::rtld_now | mode::rtld_local);
    // Never unloaded: a plugin's dependencies may have started threads or registered exit handlers.
    // Boost has no such mode.
    dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
    return library;
  } catch (const std::system_error& error) {
    // Boost wraps the loader's words in its own, and ends with an error code that means nothing.
    constexpr std::string_view kLead = "(dlerror: ";
    const std::string text = error.what();
    const std::size_t lead = text.find(kLead);
    if (lead == std::string::npos) throw Error(text);
    const std::size_t first = lead + kLead.size();
    throw Error(text.substr(first, text.rfind(')') - first));
  }
}

}  // namespace

graft_plugin open_library(const fs::path& file) {
  check_elf(file);
  const boost::dll::shared_library library = load(fs::absolute(file));
  if (!library.has("graft_plugin_entry")) {
    throw Error("it has no entry symbol graft_plugin_entry, so it is not a Graft plugin");
  }
  const graft_plugin plugin =
      read_table(library.get<const graft_plugin*()>("graft_plugin_entry")());
  if (plugin.size == 0) throw Error("its entry point gave no table");
  if (plugin.abi_version != GRAFT_ABI_VERSION) {
    throw Error(fmt::format("it needs ABI version {}, and this Graft has version {}",
                            plugin.abi_version, GRAFT_ABI_VERSION));
  }
  if (!plugin.name || !plugin.create) throw Error("its plugin table lacks a required field");
  return plugin;
}

}  // namespace graft::detail
