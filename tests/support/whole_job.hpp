#pragma once

#include <cmath>

#include "tuner/job/tuning.hpp"

namespace tests {

// One job that has all of its budget to itself.
inline tuner::TuningResult tune(tuner::JobContext bench, const tuner::Job& job,
                                const tuner::Space& space,
                                std::unique_ptr<tuner::Strategy> strategy) {
  const double deadline_s = job.budget_s.value_or(HUGE_VAL);
  tuner::Tuning tuning(bench, job, space, std::move(strategy), deadline_s);
  tuning.search(deadline_s);
  return tuning.conclude(deadline_s);
}

}  // namespace tests
