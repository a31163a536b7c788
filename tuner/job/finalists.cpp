#include "tuner/job/finalists.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/measure/energy.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_finalists = 12;
constexpr std::size_t most_of_a_further_aim = 2;
constexpr double finalist_margin = 1.6;  // neither noise nor drift puts the best this far behind

// The table gets fewer sets rather than more of the budget than this for the closing steps.
constexpr double most_closing_share = 0.55;

// A single winner may lose nowhere, so here a loss counts for more than in the search.
constexpr int loss_power_of_singles = 4;

// Another part's values join a set if they have gained this much over the base's.
constexpr double worth_joining = 0.97;

// The aims that each need a single winner: a part's own, and its restriction's if that rules out
// the leader.
std::vector<Aim> aims_of_singles(const Job& job, const Leaderboard& leaderboard) {
  std::vector<Aim> aims;
  for (std::size_t i = 0; i < job.parts.size(); ++i) {
    const auto& part = job.parts[i];
    if (!part.beside.empty()) continue;
    const auto* leader =
        leaderboard.best(aims.emplace_back(Aim{i, part.aim, loss_power_of_singles}));
    if (!part.restriction || leader == nullptr) continue;
    const auto& shapes = part.restriction->shapes;
    Aim restricted{i, shapes.empty() ? part.aim : shapes, loss_power_of_singles,
                   part.restriction->allows};
    if (!shapes.empty() || !leaderboard.counts_for(restricted, *leader))
      aims.push_back(std::move(restricted));
  }
  return aims;
}

Configuration with_all_but(Configuration set, const std::vector<Configuration>& additions,
                           const Configuration* left_out) {
  for (const auto& addition : additions) {
    if (&addition != left_out) set = overlay(set, addition);
  }
  return set;
}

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
  for (const auto& aim : aims_of_singles(job_, leaderboard)) {
    const auto* leader = leaderboard.best(aim);
    if (counted.insert(leader).second) add(leader, job_.parts[aim.part].verification);
  }
  for (const auto& [contender, shapes] : leaderboard.picks(most_sets > 1 ? most_sets : 0)) {
    if (counted.insert(contender).second) add(contender, job_.table_check);
  }
  closing.verification_s += std::max(longest_build_s, all_builds_s / workers_);
  closing.afterwards_s =
      job_.afterwards.builds * build_s() + job_.afterwards.turns * baseline_turn_s();
  return closing;
}

Finalists::Finalists(const Job& job, const Leaderboard& leaderboard, const Pace& pace,
                     std::set<Configuration> entrants)
    : job_(job), leaderboard_(leaderboard), pace_(pace), taken_(std::move(entrants)) {
  const auto add = [&](const Aim& aim, std::size_t most) {
    const auto list = leaderboard.shortlist(aim);
    queues_.push_back({aim, most, {list.begin(), list.end()}});
  };
  for (const auto& aim : aims_of_singles(job, leaderboard))
    add(aim, aim.allows && job.domain.size() == 1 ? most_of_a_further_aim : most_finalists);
  const int most_sets = pace.closing().most_sets;
  for (const auto& [contender, shapes] : leaderboard.picks(most_sets > 1 ? most_sets : 0))
    add({contender->part, shapes, 0}, most_of_a_further_aim);
}

// With the best values of the other parts that its calls launch too: first with all of them, and
// then with all but one, since a single part may be what loses somewhere.
std::vector<Configuration> Finalists::combinations(const Contender& contender,
                                                   const Aim& wanted) const {
  std::vector<Configuration> additions;
  const auto& own = job_.parts[contender.part];
  for (std::size_t i = 0; i < job_.parts.size(); ++i) {
    const auto& part = job_.parts[i];
    if (i == contender.part || part.fixed != own.fixed) continue;
    Aim aim{i, wanted.shapes, wanted.loss_power};
    std::erase_if(aim.shapes, [&](auto shape) { return std::ranges::count(part.aim, shape) == 0; });
    if (aim.shapes.empty()) aim.shapes = part.aim;
    const auto* best = leaderboard_.best(aim);
    const auto at_base =
        part.space->find(values_in(job_.base.empty() ? job_.baseline : job_.base, part));
    const auto* before = at_base ? leaderboard_.find(i, *at_base) : nullptr;
    if (before == nullptr) before = &leaderboard_.baseline();
    if (best == nullptr ||
        leaderboard_.score(aim, *best) > worth_joining * leaderboard_.score(aim, *before))
      continue;
    auto& addition = additions.emplace_back();
    for (const auto& [name, value] : part.space->configuration(best->point))
      addition[part.prefix + name] = value;
  }
  const auto alone = leaderboard_.set_of(contender);
  std::vector sets{with_all_but(alone, additions, nullptr)};
  if (wanted.loss_power == 0 || additions.size() < 2) return sets;
  for (const auto& addition : additions) sets.push_back(with_all_but(alone, additions, &addition));
  return sets;
}

std::vector<Configuration> Finalists::take(const Runner& runner, double time_s) {
  const double rounds = RaceRules{}.min_rounds;
  time_s -= rounds * (pace_.baseline_turn_s() + pace_.metering_s());
  std::vector<Configuration> sets;
  const auto admit = [&](const Contender& contender, const Configuration& set, bool is_leader) {
    const double cost_s = pace_.entry_s(contender, runner.has_built(job_.request(set, {})));
    if (!is_leader && (cost_s > time_s || sets.size() >= most_finalists)) return false;
    if (!taken_.insert(set).second) return true;
    time_s -= cost_s;
    sets.push_back(set);
    return true;
  };
  std::vector<double> limits;
  for (auto& [aim, most, waiting] : queues_) {
    std::erase_if(waiting, [&](auto* each) { return taken_.contains(leaderboard_.set_of(*each)); });
    limits.push_back(waiting.empty() ? 0 : finalist_margin * leaderboard_.score(aim, *waiting[0]));
  }
  for (std::size_t rank = 0; rank < most_finalists; ++rank) {
    for (std::size_t i = 0; i < queues_.size(); ++i) {
      const auto& [aim, most, waiting] = queues_[i];
      if (rank >= std::min(most, waiting.size())) continue;
      const auto& contender = *waiting[rank];
      if (leaderboard_.score(aim, contender) > limits[i]) continue;
      const auto joined = rank == 0 ? combinations(contender, aim) : std::vector<Configuration>();
      for (const auto& set : joined) admit(contender, set, set == joined.front());
      admit(contender, leaderboard_.set_of(contender), false);
    }
  }
  return sets;
}

bool Finalists::has_hope() const {
  return std::ranges::any_of(queues_, [&](const Queue& queue) {
    const auto next = std::ranges::find_if(queue.waiting, [&](const Contender* each) {
      return !taken_.contains(leaderboard_.set_of(*each));
    });
    return next != queue.waiting.end() &&
           leaderboard_.score(queue.aim, **next) <
               leaderboard_.score(queue.aim, leaderboard_.baseline());
  });
}

}  // namespace tuner
