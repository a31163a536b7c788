// The candidates that gave right results, with times that stay comparable while the device's speed
// drifts (heat, a neighbour's load). The drift is read from repeated timings of one configuration.
#pragma once

#include <optional>
#include <vector>

#include "tuner/core/trial.hpp"
#include "tuner/space/space.hpp"

namespace tuner {

struct Contender {
  Point point;
  double time_ms = 0;  // as it would have been at the start
  double measured_ms = 0;
  double call_ms = 0;  // on the host's clock, as measured
  double build_s = 0;
};

class Leaderboard {
 public:
  // Replaces an earlier entry of the point. Returns the corrected time.
  double enter(const Point& point, const Trial& trial);
  void remove(const Point& point);

  // The first reading is the yardstick, and a change counts once two in a row show it. Nobody knows
  // just when it came, so the result is those entered meanwhile who may be the fastest, to be timed
  // again.
  std::vector<Point> read_drift(double time_ms);
  [[nodiscard]] bool has_unread_entries() const { return !since_reading_.empty(); }
  [[nodiscard]] bool wants_confirmation() const { return suspected_change_.has_value(); }
  [[nodiscard]] double slowdown() const { return slowdown_; }

  // The fastest first.
  [[nodiscard]] const std::vector<Contender>& ranking() const { return ranking_; }
  [[nodiscard]] std::optional<Contender> best() const;

  // The most deserving of a final first. A disturbance need not slow all kernels alike, so it takes
  // turns between the corrected times and the measured ones.
  [[nodiscard]] std::vector<Contender> shortlist() const;

 private:
  std::vector<Contender> ranking_;
  PointSet since_reading_;
  std::optional<double> yardstick_ms_;
  double slowdown_ = 1;
  std::optional<double> suspected_change_;
};

}  // namespace tuner
