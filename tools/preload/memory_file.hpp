// A file that lives in memory, which `run` or `trace` shares with the programs that it starts. It
// needs no room on any disk, and goes when the last process that has it ends.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace tuner::preload {

struct MemoryFile {
  std::span<std::byte> bytes;  // all zeros at first, and mapped until this process ends
  std::string address;         // for map_memory_file, in a process that this one starts
};

// Both throw std::system_error.
MemoryFile create_memory_file(std::size_t size);

// Uses the inherited descriptor, or else that of the process which made the file.
std::span<std::byte> map_memory_file(const std::string& address);

}  // namespace tuner::preload
