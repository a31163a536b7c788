// Checks stored or given parameters in the untouched library, and stores the verdicts.
#pragma once

#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/app/winner_race.hpp"

namespace tuner::app {

struct VerifyRequest {
  ProblemChoice problem;
  DeviceChoice device;
  std::optional<Configuration> set;  // instead of the stored winners; the current ones complete it
  bool all = false;  // every winner and workload for this machine's devices; also timed
};

struct Verification {
  Device device;
  Problem problem;
  Trial verdict;
  std::vector<std::string> warnings;
  std::optional<Retiming> timing;
};

// `on_each` hears of each as it ends. Throws InputError, JobError or Interrupted.
std::vector<Verification> verify(const Context& context, const VerifyRequest& request,
                                 const std::function<void(const Verification&)>& on_each);

}  // namespace tuner::app
