// Starts a user's program with the preloaded library in it.
#pragma once

#include "tools/app/context.hpp"

namespace tuner::app {

// For all programs that this process starts. Throws JobError if the library is missing.
void arrange_preload(const Context& context);

// Likewise, and the library will apply the stored results. Throws JobError if there are none.
void arrange_tuned_run(const Context& context, bool uses_our_gemm, bool is_verbose);

// Becomes the program. If it cannot be run, it returns a shell's status for that: 126 or 127.
int become(Words program);

// Runs the program, and passes on the signals that are sent to this process. They stay blocked
// afterwards. Throws StartError.
SubprocessResult supervise(const Words& program);

int status_of(const StartError& error);  // logs it, and is 126 or 127

}  // namespace tuner::app
