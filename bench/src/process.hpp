#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace bench {

/// Starts a program with these descriptors as its stdin and stdout.
pid_t spawn(std::vector<std::string> command, int input, int output);

/// Runs a program to its end, and discards its stdout. Throws if it fails.
void run_quietly(const std::vector<std::string>& command);

}  // namespace bench
