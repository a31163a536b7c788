// Gives every queue the device's clock, and hides that from a program which did not ask for it.
#pragma once

#include "tools/preload/layer/driver.hpp"

namespace tuner::layer {

void wrap_queues(cl_icd_dispatch& table);

bool hides_profiling(cl_event event);

}  // namespace tuner::layer
