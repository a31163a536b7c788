// The kernels of one family of routines, tuned together over the built-in spread of whole calls.
// The result is a single winner for each kernel, and a dispatch table for the family.
#pragma once

#include "kernels/clblast/calls/family_plan.hpp"
#include "tools/app/tune/tune_job.hpp"

namespace tuner::app {

// `kernels` are those of the family that were asked for.
std::unique_ptr<TuneJob> spread_job(SharedResources& shared, const SearchSettings& settings,
                                    kernels::calls::FamilyCalls calls,
                                    std::vector<std::string> kernels);

}  // namespace tuner::app
