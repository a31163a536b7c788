// Times stored sets on a device of this machine, in turns with the library's current one.
#pragma once

#include "tools/app/session.hpp"

namespace tuner::app {

struct RaceTiming {
  std::optional<double> time_ms;
  std::optional<double> ratio;  // to the fastest in the race
  std::string failure;
};

struct WinnerRace {
  Device device;
  RaceTiming current;
  std::vector<RaceTiming> timings;
};

// Of the session's present problem. The timings are stored, but name no winner.
WinnerRace race_winners(Session& session, db::Database& database,
                        const std::vector<Configuration>& winners);

// What a result says that its set and the baseline took: the sum over these shapes, by their
// weights.
struct StoredTiming {
  std::vector<WeightedShape> shapes{WeightedShape()};
  Clock clock = Clock::device;
  std::optional<double> time_ms;
  std::optional<double> baseline_ms;
  std::string driver;
};

// The same shapes, timed again now.
struct Retiming {
  StoredTiming stored;
  std::optional<Trial> failure;  // of the set
  std::optional<double> time_ms;
  std::optional<double> baseline_ms;
};

Retiming time_again(Session& session, const Configuration& set, const StoredTiming& stored);

}  // namespace tuner::app
