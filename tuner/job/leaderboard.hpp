// The candidates that gave right results, with times that stay comparable while the device's speed
// drifts (heat, a neighbour's load). The drift is read from repeated timings of one configuration.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tuner/job/job.hpp"

namespace tuner {

struct Contender {
  std::size_t part = 0;
  Point point;

  // At each shape, as they would have been at the start. Where it was not timed, they are
  // estimates.
  Costs ms;
  Costs costs;  // by the objective

  double slowdown = 1;  // of the device, when it was timed
  double call_ms = 0;   // of its first shape, on the host's clock
  double build_s = 0;
  bool is_complete = true;  // it was not cut short
};

// What a ranking goes by: the mean cost at some shapes, among the sets of one part.
struct Aim {
  std::size_t part = 0;
  Indices shapes;
  int loss_power = 1;  // a set's worst loss in Job::must_not_lose counts this many times
  SetFilter allows;    // of the part's values; if empty, all
};

class Leaderboard {
 public:
  // The job must outlive this.
  Leaderboard(const Job& job, const Trial& baseline);

  // Replaces an earlier entry of the point.
  const Contender& enter(std::size_t part, const Point& point, const Trial& trial);
  void remove(std::size_t part, const Point& point);

  // Of a trial of the baseline. A change counts once two readings in a row show it. Nobody knows
  // just when it came, so the result is those entered meanwhile who may be the fastest, to be timed
  // again.
  std::vector<Contender> read_drift(const Trial& reading);
  [[nodiscard]] bool has_unread_entries() const { return !since_reading_.empty(); }
  [[nodiscard]] bool wants_confirmation() const { return suspected_change_.has_value(); }
  [[nodiscard]] double slowdown() const { return slowdown_; }

  // Infinite if the baseline failed.
  [[nodiscard]] const Contender& baseline() const { return baseline_; }

  [[nodiscard]] Configuration set_of(const Contender& contender) const;
  [[nodiscard]] bool counts_for(const Aim& aim, const Contender& contender) const;
  [[nodiscard]] double score(const Aim& aim, const Contender& contender) const;

  // The pointers hold until the next entry or removal.
  [[nodiscard]] const Contender* best(const Aim& aim) const;
  [[nodiscard]] const Contender* find(std::size_t part, const Point& point) const;

  // The most deserving of a final first. A disturbance need not slow all kernels alike, so it takes
  // turns between the corrected times and the measured ones.
  [[nodiscard]] std::vector<const Contender*> shortlist(const Aim& aim) const;

  // Over many shapes, one narrow loss in the final rules out the leader under a restriction, and
  // the other aims' finalists cannot stand in for it. So this one enters too. Null for other aims.
  [[nodiscard]] const Contender* stand_in(const Aim& aim) const;

  // The aims that each need a single winner: a part's own, and its restriction's if that rules out
  // the leader.
  [[nodiscard]] std::vector<Aim> aims_of_singles() const;

  // The sets for a dispatch table, each with the shapes that it would get.
  [[nodiscard]] std::vector<std::pair<const Contender*, Indices>> picks(int most) const;

 private:
  [[nodiscard]] Contender read(const Trial& trial) const;
  void estimate(Contender& contender, const Configuration& set) const;
  [[nodiscard]] std::vector<Contender> doubtful_after(double change) const;

  const Job& job_;
  Objective objective_;
  double slowdown_ = 1;
  Contender baseline_;
  std::deque<Contender> contenders_;
  std::vector<PointSet> entered_;                     // by part
  std::vector<std::optional<Contender>> yardsticks_;  // each part's best that was not cut short
  std::vector<std::pair<std::size_t, Point>> since_reading_;
  std::optional<double> suspected_change_;
};

}  // namespace tuner
