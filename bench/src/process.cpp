#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace bench {

pid_t spawn(std::vector<std::string> command, int input, int output) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
  return process;
}

void run_quietly(const std::vector<std::string>& command) {
  static const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  int status = -1;
  waitpid(spawn(command, nowhere, nowhere), &status, 0);
  if (status != 0) throw std::runtime_error(command[0] + " failed");
}

}  // namespace bench
