#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "table.hpp"

namespace graft::cli {
namespace {

/// The word after "graft".
std::string_view word_of(const Application& command) {
  std::string_view word = command.name;
  word.remove_prefix(word.find(' ') + 1);
  return word;
}

std::string overview() {
  Table commands;
  for (const Application& command : kCommands) {
    commands.push_back({fmt::format("  {}", word_of(command)), std::string(command.summary)});
  }
  return "Commands, each with its own --help:\n" + aligned(commands);
}

/// With no command, only --help and --version are right.
int without_command(CommandLine& line) {
  const auto& command = line.argument("COMMAND", "what to do\n\n" + overview());
  line.parse();
  const bool known = std::ranges::contains(kCommands, command, word_of);
  if (known) throw UsageError(fmt::format("put the command first: graft {} [options]", command));
  throw UsageError(fmt::format("unknown command \"{}\"\n\n{}", command, overview()));
}

}  // namespace
}  // namespace graft::cli

int main(int argc, char** argv) {
  // "graft help run" is "graft run --help".
  std::string help = "--help";
  if (argc > 1 && std::string_view(argv[1]) == "help") {
    argv[1] = help.data();
    std::rotate(argv + 1, argv + 2, argv + argc);
  }
  for (const graft::Application& command : graft::cli::kCommands) {
    if (argc > 1 && graft::cli::word_of(command) == argv[1]) {
      return graft::run_program(command, argc - 1, argv + 1);
    }
  }
  return graft::run_program(
      {"graft", "Runs models, and inspects, checks and starts Graft's backends.",
       graft::cli::without_command},
      argc, argv);
}
