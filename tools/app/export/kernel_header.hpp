// The winner of a user's kernel as preprocessor definitions, for the kernel's source and the
// host's; or that of a native one, as native_export.hpp has it.
#pragma once

#include "db/queries.hpp"

namespace tuner::app {

// They must be of one kernel on one device. Throws InputError and JobError.
std::string kernel_header(std::vector<db::Winner> winners);

}  // namespace tuner::app
