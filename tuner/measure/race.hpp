// Times a few requests in turns, so that whatever disturbs the device meets them all alike.
#pragma once

#include <optional>
#include <vector>

#include "tuner/job/runner.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner {

struct RaceRules {
  double deadline_s = 0;  // on the runner's clock; `min_rounds` are run even past it
  int min_rounds = 3;     // the fewest in which one entrant can beat another
  int max_rounds = 21;
  Clock clock = Clock::device;
};

struct Entrant {
  Configuration configuration;
  std::optional<Trial> failure;
  std::vector<Sample> samples;
  std::vector<double> rounds_ms;  // fewer for one that fell far behind
  std::int64_t scratch_bytes = 0;
};

struct RaceResult {
  std::vector<Entrant> entrants;  // in the order of the requests
  Clock clock = Clock::device;    // the host's, if any entrant's events cannot be trusted
};

// Each request has one shape; its sampling plan is replaced. Every turn's output is checked.
RaceResult race(Runner& runner, std::vector<Request> requests, const RaceRules& rules);

// About how long a turn takes, for a call and a check of these lengths.
double turn_s(double call_ms, double check_s);

}  // namespace tuner
