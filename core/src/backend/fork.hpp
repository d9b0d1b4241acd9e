// A device's driver, with its threads and its memory, does not survive `fork`.
#pragma once

#include <cstdint>
#include <filesystem>

namespace graft::detail {

/// A number that is different in a child of `fork`, and costs no system call.
std::uint32_t process_generation();

/// Notes that this plugin has started a device in this process.
void note_device_start(const std::filesystem::path& plugin);

/// Whether it did so in an ancestor of this process, so that its library is of no use here.
bool started_device_before_fork(const std::filesystem::path& plugin);

}  // namespace graft::detail
