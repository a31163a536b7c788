// Times sets from elsewhere on a device of this machine, in turns with the library's current one.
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

}  // namespace tuner::app
