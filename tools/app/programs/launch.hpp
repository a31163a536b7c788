// Starts a user's program with the preloaded library in it.
#pragma once

#include <string>
#include <vector>

namespace tuner::cli {

// For the programs that this process starts. Throws JobError if the library is missing.
void arrange_preload();

// Becomes the program. If it cannot be run, exits as a shell would, with 126 or 127.
[[noreturn]] void become(std::vector<std::string> program);

// Runs the program, passes on the signals that are sent to this process, and returns its status as
// wait() has it.
int supervise(const std::vector<std::string>& program);

bool could_not_start(int wait_status);

// Returns the program's exit status, or dies of the signal that it died of.
int end_like(int wait_status);

}  // namespace tuner::cli
