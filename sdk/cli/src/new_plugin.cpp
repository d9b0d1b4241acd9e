#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <fstream>

#include "commands.hpp"

namespace graft::cli {
namespace {

struct TemplateFile {
  std::string_view name;
  std::string_view text;
};

/// The files of sdk/plugin/template, in which this stands for the name.
constexpr std::string_view kPlaceholder = "plugin_name";
constexpr TemplateFile kTemplate[] = {
#include "plugin_template.inc"
};

/// The name goes into a file's name, a config, CMake code and C++ code, and must be safe in all.
void check_name(const std::string& name) {
  constexpr std::size_t kLongest = 64;
  const bool starts_well = !name.empty() && name.front() >= 'a' && name.front() <= 'z';
  if (starts_well && name.size() <= kLongest &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos) {
    return;
  }
  throw UsageError(fmt::format(R"("{}" cannot name a plugin: use up to {} lower-case letters, )"
                               R"(digits, "_" and "-", starting with a letter)",
                               name, kLongest));
}

void write_project(const std::string& name) {
  std::error_code error;
  if (!std::filesystem::create_directory(name, error)) {
    if (error && error != std::errc::file_exists) {
      throw Error(fmt::format("cannot make the folder \"{}\": {}", name, error.message()));
    }
    throw Error(fmt::format("\"{}\" exists already; move it away or choose another name", name));
  }
  for (const TemplateFile& file : kTemplate) {
    std::ofstream stream(std::filesystem::path(name) / file.name);
    stream << boost::replace_all_copy(std::string(file.text), kPlaceholder, name);
    stream.close();
    if (stream) continue;
    const std::string cause = std::generic_category().message(errno);
    std::filesystem::remove_all(name, error);
    throw Error(fmt::format("cannot write {}/{}: {}", name, file.name, cause));
  }
}

}  // namespace

int new_plugin(CommandLine& line) {
  const auto& name = line.argument("NAME", "what the plugin and its folder are called");
  line.parse();
  check_name(name);
  write_project(name);
  if (line.json()) {
    print_json({{"name", name}, {"path", std::filesystem::absolute(name).string()}});
    return 0;
  }
  fmt::print(
      "Wrote {0}/plugin.cpp and {0}/CMakeLists.txt. With Graft installed in PREFIX, run:\n"
      "  cmake -S {0} -B {0}/build -DCMAKE_PREFIX_PATH=PREFIX\n"
      "  cmake --build {0}/build\n"
      "  graft check {0}/build/graft-{0}.so\n",
      name);
  return 0;
}

}  // namespace graft::cli
