// What a search asks of a worker: at which shapes a set is timed, how often, and when its trial is
// cut short.
#pragma once

#include <optional>

#include "tuner/job/leaderboard.hpp"

namespace tuner {

class SearchRequests {
 public:
  // The job and the leaderboard must outlive this.
  SearchRequests(const Job& job, const Leaderboard& leaderboard, Limits limits)
      : job_(job), leaderboard_(leaderboard), limits_(limits) {}

  // The state of the search that a trial depends on.
  struct Progress {
    std::optional<double> best_ms;    // at the job's first shape
    std::optional<Contender> leader;  // for the aim
    int begun = 0;                    // trials of the aim's part
  };

  // It ends at its first shape if the set is plainly slow there. It has no shapes if the set can
  // serve none.
  [[nodiscard]] Request trial(const Aim& aim, const Point& point, const Progress& progress) const;

  // Of a set that has had its trial.
  [[nodiscard]] Request retiming(const Contender& contender, std::optional<double> best_ms) const;

  // Of the baseline, to follow the device's drift.
  [[nodiscard]] Request drift_reading() const;

 private:
  [[nodiscard]] Request timing(const Configuration& set, const Indices& shapes,
                               std::optional<double> best_ms) const;
  [[nodiscard]] double cutoff_ms(const Aim& aim, const std::optional<Contender>& leader,
                                 std::size_t shape) const;

  const Job& job_;
  const Leaderboard& leaderboard_;
  Limits limits_;
};

}  // namespace tuner
