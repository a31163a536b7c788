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
  int spare_rounds = 0;  // the time of this many is left to the caller
  Clock clock = Clock::device;

  // Of a turn, at each shape. By default it is long enough for a GPU to be back at full speed after
  // another process's turn. A call longer than that runs once.
  SamplingPlan plan{.settled_runs = 10, .max_runs = 20, .time_ms = 12, .warm_up_ms = 4};
};

struct Entrant {
  Configuration configuration;
  std::optional<Trial> failure;
  // For each shape of its request. One that fell far behind has fewer rounds.
  std::vector<std::vector<double>> rounds_by_shape;

  // These three are of the first shape.
  std::vector<Sample> samples;
  std::int64_t scratch_bytes = 0;
  [[nodiscard]] const std::vector<double>& rounds_ms() const { return rounds_by_shape.front(); }
};

struct RaceResult {
  std::vector<Entrant> entrants;  // in the order of the requests
  Clock clock = Clock::device;    // the host's, if any entrant's events cannot be trusted
};

// Each request has at least one shape; its sampling plan is replaced. Every turn's output is
// checked.
RaceResult race(Runner& runner, std::vector<Request> requests, const RaceRules& rules);

// About how long a turn takes, for a call and a check of these lengths.
double turn_s(double call_ms, double check_s);

}  // namespace tuner
