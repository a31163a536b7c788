// Who enters the final.
#pragma once

#include <deque>
#include <set>

#include "tuner/job/pace.hpp"

namespace tuner {

// Hands out the contenders, the most deserving first, for one final after another.
class Finalists {
 public:
  // Those in `entrants` are in the final in any case.
  Finalists(const Job& job, const Leaderboard& leaderboard, const Pace& pace,
            std::set<Configuration> entrants);

  // The leaders and their stand-ins, and as many others as can race within this time.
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
