#include "tuner/job/pace.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/measure/energy.hpp"

namespace tuner {
namespace {

// The table gets fewer sets rather than more of the budget than this for the closing steps.
constexpr double most_closing_share = 0.55;

}  // namespace

double Pace::build_s() const {
  const auto& tally = search_.tally();
  return std::max(baseline_.build_s / job_.baseline_builds, tally.build_s / (tally.evaluated + 1));
}

double Pace::turn_s(const Contender& contender) const {
  return job_.domain.size() == 1 ? tuner::turn_s(contender.call_ms, baseline_.check_s)
                                 : turn_of_many_s(contender.ms);
}

double Pace::metering_s() const {
  const auto shapes = Objective(job_.problem).is_metered() ? job_.domain.size() : 0;
  return static_cast<double>(shapes) * (meter_settling_s + meter_window_s);
}

double Pace::first_check_s() const { return job_.domain.size() == 1 ? 0 : baseline_.check_s; }

// At a single size, a set that must be built takes one more turn.
double Pace::entry_s(const Contender& contender, bool is_built) const {
  const double turns = RaceRules{}.min_rounds + (!is_built && job_.domain.size() == 1 ? 1 : 0);
  const double builds = (is_built ? 0 : 1) + job_.parts[contender.part].builds_in_final;
  return turns * (turn_s(contender) + metering_s()) + first_check_s() +
         builds * contender.build_s / workers_;
}

double Pace::baseline_turn_s() const { return turn_s(search_.leaderboard().baseline()); }

// It takes a pass over all contenders, so in a long search it is not worked out after each trial.
const Pace::Closing& Pace::closing() const {
  constexpr std::size_t trials_per_pass = 200;
  const auto version = search_.version();
  if (version_ && version <= *version_ + version / trials_per_pass) return closing_;
  version_ = version;
  const double longest_s = most_closing_share * job_.budget_s.value_or(HUGE_VAL);
  closing_ = closing_with(job_.most_sets);
  while (closing_.most_sets > 2 && closing_.shortest_race_s + closing_.after_race_s() > longest_s)
    closing_ = closing_with(closing_.most_sets - 1);
  return closing_;
}

Pace::Closing Pace::closing_with(int most_sets) const {
  const auto& leaderboard = search_.leaderboard();
  const double rounds = RaceRules{}.min_rounds;
  Closing closing{.shortest_race_s = rounds * (baseline_turn_s() + metering_s()),
                  .most_sets = most_sets};
  double longest_build_s = 0;
  double all_builds_s = 0;
  std::set<const Contender*> counted;
  const auto add = [&](const Contender* contender, const Effort& effort) {
    const double each_s =
        contender != nullptr ? std::max(contender->build_s, build_s()) : build_s();
    const double turn = contender != nullptr ? turn_s(*contender) : baseline_turn_s();
    const double checked_s = job_.domain.size() == 1 ? turn : baseline_.check_s;
    longest_build_s = std::max(longest_build_s, (1 + effort.builds) * each_s);
    all_builds_s += (1 + effort.builds + effort.builds_beside) * each_s;
    closing.shortest_race_s += rounds * (turn + metering_s()) + checked_s;
    if (contender != nullptr)
      closing.shortest_race_s += job_.parts[contender->part].builds_in_final * each_s;
    // The workers check side by side.
    const double verifying_turn_s =
        job_.domain.size() == 1 && contender != nullptr
            ? tuner::turn_s(contender->call_ms, baseline_.check_s / workers_)
            : baseline_turn_s();
    closing.verification_s += effort.turns * verifying_turn_s + checked_s * verification_runs;
  };
  for (const auto& aim : leaderboard.aims_of_singles()) {
    const auto* leader = leaderboard.best(aim);
    if (counted.insert(leader).second) add(leader, job_.parts[aim.part].verification);
    if (const auto* second = leaderboard.stand_in(aim))
      closing.shortest_race_s += entry_s(*second, false);
  }
  for (const auto& [contender, shapes] : leaderboard.picks(most_sets > 1 ? most_sets : 0)) {
    if (counted.insert(contender).second) add(contender, job_.table_check);
  }
  if (job_.verifies_baseline() && counted.insert(nullptr).second) add(nullptr, job_.table_check);
  closing.verification_s += std::max(longest_build_s, all_builds_s / workers_);
  closing.afterwards_s =
      job_.afterwards.builds * build_s() + job_.afterwards.turns * baseline_turn_s();
  return closing;
}

}  // namespace tuner
