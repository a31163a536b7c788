// From a file of calls to stored dispatch tables.
#pragma once

#include "tools/app/tune/tune.hpp"

namespace tuner::app {

WorkloadSummary tune_workload(const Context& context, const TuneRequest& request);

}  // namespace tuner::app
