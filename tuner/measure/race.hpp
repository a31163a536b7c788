// Times a few requests in turns, so that whatever disturbs the device meets them all alike.
#pragma once

#include <optional>
#include <vector>

#include "tuner/job/runner.hpp"
#include "tuner/measure/objective.hpp"

namespace tuner {

struct RaceRules {
  double deadline_s = 0;  // on the runner's clock; `min_rounds` are run even past it
  int min_rounds = 3;     // the fewest in which one entrant can beat another
  int max_rounds = 21;
  Clock clock = Clock::device;
  Objective objective;

  // Of a turn, at each shape. By default it is long enough for a GPU to be back at full speed after
  // another process's turn. A call longer than that runs once.
  SamplingPlan plan{.settled_runs = 10, .max_runs = 20, .time_ms = 12, .warm_up_ms = 4};

  // Then only the first round is checked, since that takes longer than the timing, and nobody drops
  // out for being slow, since one that is far behind at some shapes may be the best at another.
  bool has_many_shapes = false;
};

// With several shapes each gets less time.
inline constexpr SamplingPlan plan_for_many_shapes{
    .settled_runs = 4, .max_runs = 10, .time_ms = 4, .warm_up_ms = 0.1, .spot_check_ms = 4};

// One entrant at one shape.
struct ShapeTiming {
  std::vector<double> rounds;   // its cost in each. One that fell far behind has fewer.
  std::vector<Sample> samples;  // of all rounds
  NamedValues metrics;          // of the last, but the energy is the mean of all
  Clock clock = Clock::device;  // the host's, if any entrant's events there cannot be trusted
};

struct Entrant {
  Configuration configuration;
  std::optional<Trial> failure;
  std::vector<ShapeTiming> shapes;  // as its request has them
};

struct RaceResult {
  std::vector<Entrant> entrants;  // in the order of the requests
};

// Each request has at least one shape; its sampling plan is replaced.
RaceResult race(Runner& runner, std::vector<Request> requests, const RaceRules& rules);

// About how long a turn takes: for a call and a check of these lengths, and for several calls.
double turn_s(double call_ms, double check_s);
double turn_of_many_s(const std::vector<double>& calls_ms);

}  // namespace tuner
