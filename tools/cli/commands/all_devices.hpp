// `tune --device all`: one command for each device, side by side. Identical devices each search a
// shard, and hear of the others' trials through the database. Each holds its own final, as a set is
// used only where it was verified.
#pragma once

#include "tools/cli/flags/tune_flags.hpp"

namespace tuner::cli {

// Returns the exit status.
int tune_all_devices(const TuneFlags& flags);

}  // namespace tuner::cli
