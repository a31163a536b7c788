// One kernel by itself, from its baseline to its stored winner.
#pragma once

#include "tools/app/tune/tune_job.hpp"

namespace tuner::app {

// It does not settle a threshold where a sweep will do that better.
std::unique_ptr<TuneJob> kernel_job(SharedResources& shared, const SearchSettings& settings,
                                    const Problem& problem, bool settles_threshold);

}  // namespace tuner::app
