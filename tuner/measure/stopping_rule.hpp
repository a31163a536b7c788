// Decides how many times a candidate runs. It is fed with samples and reads no clock.
#pragma once

#include <cstddef>
#include <vector>

#include "tuner/core/trial.hpp"

namespace tuner {

struct SamplingPlan {
  int min_runs = 1;      // even past `time_ms`
  int settled_runs = 5;  // enough, if they agree
  int max_runs = 20;
  double time_ms = 100;    // on the host's clock, for all runs of one shape
  double warm_up_ms = 0;   // runs that end within this time never count
  double cutoff_ms = 0;    // a candidate slower than this is cut short; 0 for none
  bool is_checked = true;  // else the output is neither reset nor read
  bool check_each_run = false;
  bool takes_turns = false;  // the shapes do, and so push each other's data out of the caches
  bool is_metered = false;   // after its timing; see energy.hpp

  // A shape that is quicker than this runs once more after all others, to expose a stalled timing.
  double spot_check_ms = 0;
};

class StoppingRule {
 public:
  explicit StoppingRule(const SamplingPlan& plan) : plan_(plan) {}

  // `flush_ms` counts towards the plan's time, but is no part of the sample.
  void add(const Sample& sample, double flush_ms = 0);
  [[nodiscard]] bool done() const;
  [[nodiscard]] bool cut_short() const;

  // Those from the point at which the times stopped falling.
  [[nodiscard]] std::vector<Sample> settled_samples() const;

 private:
  SamplingPlan plan_;
  std::vector<Sample> samples_;  // since `warm_up_ms`
  int runs_ = 0;
  double spent_ms_ = 0;
  double fastest_ms_ = 0;
};

}  // namespace tuner
