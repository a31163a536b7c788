// Which parameters a native kernel runs with, where a command names none.
#pragma once

#include "db/queries.hpp"

namespace tuner::app {

// Those of the nearest verified winner that is within a factor of two in m, n and k and suits the
// problem, or else the kernel's defaults for the device.
Configuration native_set(const std::vector<db::Winner>& winners, const Problem& problem,
                         const Device& device);

}  // namespace tuner::app
