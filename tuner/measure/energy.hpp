// The energy of one run. A meter is far slower than a kernel, so runs are repeated without a pause,
// and the counter's slope gives their power.
#pragma once

#include <functional>
#include <span>

namespace tuner {

// A meter lags behind a change of load, so readings count only after the first of these times.
inline constexpr double meter_settling_s = 0.25;
inline constexpr double meter_window_s = 0.45;

struct MeterReading {
  double at_s = 0;
  double joules = 0;
};

// In watts, by least squares. The readings are those at which the counter was seen to change.
double power_of(std::span<const MeterReading> steps);

// `counter` is read on a thread of its own. `repeat` makes that many runs, and returns when they
// have ended; `run_ms` is roughly the time of one.
double energy_of_run(const std::function<double()>& counter, const std::function<void(int)>& repeat,
                     double run_ms);

}  // namespace tuner
