#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <graft/core.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

using graft::PluginInfo;
using graft::PluginStatus;
using graft::test::ScratchFolder;

std::string built(const std::string& fault) {
  return graft::test::contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-loader_" + fault + ".so");
}

std::string with_byte(std::string bytes, std::size_t offset, int value) {
  bytes.at(offset) = static_cast<char>(value);
  return bytes;
}

PluginInfo outcome(const std::vector<PluginInfo>& plugins, const std::filesystem::path& file) {
  const auto found = std::ranges::find(plugins, file, &PluginInfo::path);
  REQUIRE(found != plugins.end());
  return *found;
}

/// The folder's graft-bad.so is rejected for this cause, and plugins on either side of it load.
void expect_rejection(const ScratchFolder& folder, const std::string& cause) {
  const auto before = folder.write("graft-a.so", built("none"));
  const auto after = folder.write("graft-z.so", built("none"));
  graft::Config config{.plugin_path = {folder.path()}};
  const std::vector<PluginInfo> plugins = graft::survey_plugins(config);
  const PluginInfo bad = outcome(plugins, folder.path() / "graft-bad.so");
  CHECK(bad.status == PluginStatus::rejected);
  CHECK_THAT(bad.reason, ContainsSubstring(cause));
  CHECK(outcome(plugins, before).status == PluginStatus::loaded);
  CHECK(outcome(plugins, after).status == PluginStatus::loaded);

  config.backends = {"bad", "a"};
  CHECK_THROWS_WITH(
      graft::Runtime(config),
      ContainsSubstring(cause) && ContainsSubstring("Searched: " + folder.path().string()));
  config.backends = {"bad?", "a"};
  CHECK(graft::Runtime(config).report().config.backends == std::vector<std::string>{"a"});
}

}  // namespace

TEST_CASE("a file that is no usable library is rejected with its cause") {
  const std::string good = built("none");
  const std::size_t machine = offsetof(Elf64_Ehdr, e_machine);
  const std::vector<std::pair<std::string, std::string>> files{
      {"not a library at all\n", "it has no ELF header"},
      {"", "the file is empty"},
      {good.substr(0, 20), "truncated at 20 bytes"},
      {good.substr(0, 100), "truncated at 100 bytes"},
      {good.substr(0, 5000), "truncated at 5000 bytes"},
      {good.substr(0, good.size() - 1), "truncated"},
      {with_byte(good, machine, EM_SPARCV9), "another architecture"},
      {with_byte(good, EI_CLASS, ELFCLASS32), "another architecture"}};
  for (const auto& [bytes, cause] : files) {
    const ScratchFolder folder;
    folder.write("graft-bad.so", bytes);
    expect_rejection(folder, cause);
  }
}

TEST_CASE("a truncated library is rejected even if it has no table of sections") {
  std::string bytes = built("none").substr(0, 5000);
  bytes.replace(offsetof(Elf64_Ehdr, e_shoff), 8, 8, '\0');
  bytes.replace(offsetof(Elf64_Ehdr, e_shnum), 2, 2, '\0');
  const ScratchFolder folder;
  folder.write("graft-bad.so", bytes);
  expect_rejection(folder, "truncated at 5000 bytes");
}

TEST_CASE("a name that leads to no file is rejected with its cause") {
  const ScratchFolder folder;
  const std::filesystem::path bad = folder.path() / "graft-bad.so";
  SECTION("a dangling link") {
    create_symlink("gone.so", bad);
    expect_rejection(folder, "a dangling link to gone.so");
  }
  SECTION("a link to itself") {
    create_symlink(bad, bad);
    expect_rejection(folder, "a dangling link");
  }
  SECTION("a folder") {
    create_directory(bad);
    expect_rejection(folder, "Is a directory");
  }
  SECTION("a pipe, on which a reader would wait for ever") {
    REQUIRE(mkfifo(bad.c_str(), 0600) == 0);
    expect_rejection(folder, "not a regular file");
  }
}

TEST_CASE("a library that is no working plugin is rejected with its cause") {
  const auto [fault, cause] = GENERATE(table<std::string, std::string>({
      {"no_entry", "no entry symbol graft_plugin_entry"},
      {"no_dependency", "libgraft_absent.so: cannot open shared object file"},
      {"no_symbol", "undefined symbol: lent_by_dependency"},
      {"no_table", "gave no table"},
      {"short_table", "lacks a required field"},
      {"newer_abi", "needs ABI version 2, and this Graft has version 1"},
      {"failing_start", "failed to start: the licence has expired"},
      {"no_backend", "table"},
  }));
  const ScratchFolder folder;
  folder.write("graft-bad.so", built(fault));
  expect_rejection(folder, cause);
}

TEST_CASE("a plugin with no device is unavailable, not rejected") {
  const ScratchFolder folder;
  const auto file = folder.write("graft-card.so", built("no_device"));
  const PluginInfo card = outcome(graft::survey_plugins({.plugin_path = {folder.path()}}), file);
  CHECK(card.status == PluginStatus::unavailable);
  CHECK(card.reason == "no card is fitted");
}

TEST_CASE("the first plugin of a name wins, and the later ones say so") {
  const ScratchFolder folder;
  const auto first = folder.write("z/graft-reference.so", built("none"));
  const auto second = folder.write("a/graft-Reference.so", built("none"));
  const graft::Config config{
      .backends = {"reference"},
      .plugin_path = {first.parent_path(), second.parent_path(), folder.path() / "a/../z"}};
  std::vector<PluginInfo> plugins = graft::survey_plugins(config);
  std::erase_if(plugins, [](const PluginInfo& plugin) { return plugin.name != "reference"; });
  REQUIRE(plugins.size() == 3);
  CHECK(plugins[0].status == PluginStatus::loaded);
  CHECK(plugins[1].path == second);
  for (const PluginInfo& later : {plugins[1], plugins[2]}) {
    CHECK(later.status == PluginStatus::rejected);
    CHECK(later.reason == "it is shadowed by " + first.string());
  }
  CHECK(graft::Runtime(config).backend("reference").info().path == first);
}
