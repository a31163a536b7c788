// Times sets from elsewhere on a device of this machine, in turns with the library's current one.
#pragma once

#include "tools/cli/session.hpp"

namespace tuner::cli {

struct GuestTiming {
  std::optional<double> time_ms;
  std::optional<double> ratio;  // to the fastest in the race
  std::string failure;
};

struct GuestRace {
  Device device;
  GuestTiming current;
  std::vector<GuestTiming> guests;
};

// Of the session's present problem. The timings are stored, but name no winner.
GuestRace race_guests(Session& session, db::Database& database,
                      const std::vector<Configuration>& guests);

}  // namespace tuner::cli
