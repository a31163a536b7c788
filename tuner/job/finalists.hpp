// Who enters the final, and how long that and their verification will take.
#pragma once

#include <deque>
#include <set>

#include "tuner/job/search.hpp"

namespace tuner {

// The seconds that pieces of work take, from what the job has measured so far.
class Pace {
 public:
  // All three must outlive this.
  Pace(const Job& job, const Trial& baseline, const Search& search, int workers)
      : job_(job), baseline_(baseline), search_(search), workers_(workers) {}

  [[nodiscard]] double build_s() const;  // of a usual trial
  [[nodiscard]] double turn_s(const Contender& contender) const;
  [[nodiscard]] double baseline_turn_s() const;
  [[nodiscard]] double metering_s() const;     // that the objective adds to a turn
  [[nodiscard]] double first_check_s() const;  // in a race whose other turns are not checked
  [[nodiscard]] double entry_s(const Contender& contender, bool is_built) const;  // to a final

  // Of the sets that lead now, and what the caller does afterwards.
  struct Closing {
    double shortest_race_s = 0;
    double verification_s = 0;
    double afterwards_s = 0;
    int most_sets = 1;  // for the table, as many as there is time for

    [[nodiscard]] double after_race_s() const { return verification_s + afterwards_s; }
  };
  [[nodiscard]] const Closing& closing() const;

 private:
  [[nodiscard]] Closing closing_with(int most_sets) const;

  const Job& job_;
  const Trial& baseline_;
  const Search& search_;
  int workers_;
  mutable std::optional<std::size_t> version_;  // of the search, when `closing_` was worked out
  mutable Closing closing_;
};

// Hands out the contenders, the most deserving first, for one final after another.
class Finalists {
 public:
  // Those in `entrants` are in the final in any case.
  Finalists(const Job& job, const Leaderboard& leaderboard, const Pace& pace,
            std::set<Configuration> entrants);

  // The leaders, and as many others as can race within this time.
  std::vector<Configuration> take(const Runner& runner, double time_s);

  // Whether one that is left did better in its trial than the baseline.
  [[nodiscard]] bool has_hope() const;

 private:
  struct Queue {
    Aim aim;
    std::size_t most = 0;  // for one final
    std::deque<const Contender*> waiting;
  };

  [[nodiscard]] std::vector<Configuration> combinations(const Contender& contender,
                                                        const Aim& wanted) const;

  const Job& job_;
  const Leaderboard& leaderboard_;
  const Pace& pace_;
  std::set<Configuration> taken_;
  std::vector<Queue> queues_;
};

}  // namespace tuner
