// Runs a user's kernel for its output.
#pragma once

#include "tools/app/device_choice.hpp"

namespace tuner::app {

// With its first set of parameters. The problem's judge gets the output, and nothing is stored.
// Throws JobError if the kernel fails.
void run_once(const Context& context, const DeviceChoice& device, const Problem& problem);

}  // namespace tuner::app
