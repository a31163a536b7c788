#pragma once

#include <cmath>

#include "tuner/job/tuning.hpp"

namespace tests {

inline tuner::MakeStrategy strategy(const std::string& name) {
  return [name](const tuner::Space& space, std::vector<tuner::Point> starts) {
    return tuner::find_strategy(name).make({space, 1, std::move(starts)});
  };
}

// One job that has all of its budget to itself.
inline tuner::TuningResult tune(tuner::JobContext context, const tuner::Job& job) {
  const double deadline_s = job.budget_s.value_or(HUGE_VAL);
  tuner::Tuning tuning(context, job, deadline_s);
  tuning.search(deadline_s);
  return tuning.conclude(deadline_s);
}

}  // namespace tests
