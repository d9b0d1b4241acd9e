#include "loader/search.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/dll/runtime_symbol_info.hpp>

namespace graft::detail {
namespace {

namespace fs = std::filesystem;

/// The folder graft/ beside the core library.
const fs::path& installed_folder() {
  static const fs::path folder =
      fs::absolute(boost::dll::this_line_location()).parent_path() / "graft";
  return folder;
}

}  // namespace

std::vector<fs::path> search_folders(const Config& config) {
  std::vector<fs::path> given = config.plugin_path;
  given.push_back(installed_folder());
  std::vector<fs::path> folders;
  for (const fs::path& folder : given) {
    if (folder.empty()) continue;
    std::error_code unreadable;
    fs::path resolved = fs::weakly_canonical(fs::absolute(folder), unreadable);
    if (unreadable) resolved = fs::absolute(folder);
    if (!std::ranges::contains(folders, resolved)) folders.push_back(resolved);
  }
  return folders;
}

std::string plugin_name(const fs::path& file) {
  constexpr std::string_view kPrefix = "graft-";
  const std::string stem = file.stem();
  if (file.extension() != ".so" || !stem.starts_with(kPrefix)) return {};
  return boost::to_lower_copy(stem.substr(kPrefix.size()), std::locale::classic());
}

std::vector<PluginFile> find_plugin_files(const std::vector<fs::path>& folders) {
  std::vector<PluginFile> files;
  for (const fs::path& folder : folders) {
    const std::ptrdiff_t earlier = std::ssize(files);
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
      std::string name = plugin_name(entry.path());
      if (!name.empty()) files.push_back({std::move(name), entry.path()});
    }
    std::ranges::sort(files.begin() + earlier, files.end(), {}, &PluginFile::path);
  }
  return files;
}

}  // namespace graft::detail
