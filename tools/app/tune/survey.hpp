// For --for-upstream.
#pragma once

#include "tools/app/tune/kernel_run.hpp"

namespace tuner::app {

// Times all that the stock tuner times on every device, and has no right time stored. Returns how
// many sets those were.
int survey_stock_space(SharedResources& shared, const Problem& problem);

}  // namespace tuner::app
