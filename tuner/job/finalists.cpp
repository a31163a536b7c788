#include "tuner/job/finalists.hpp"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

constexpr std::size_t most_finalists = 12;
constexpr std::size_t most_of_a_further_aim = 2;
constexpr double finalist_margin = 1.6;  // neither noise nor drift puts the best this far behind

// Another part's values join a set if they have gained this much over the base's.
constexpr double worth_joining = 0.97;

Configuration with_all_but(Configuration set, const std::vector<Configuration>& additions,
                           const Configuration* left_out) {
  for (const auto& addition : additions) {
    if (&addition != left_out) set = overlay(set, addition);
  }
  return set;
}

}  // namespace

Finalists::Finalists(const Job& job, const Leaderboard& leaderboard, const Pace& pace,
                     std::set<Configuration> entrants)
    : job_(job), leaderboard_(leaderboard), pace_(pace), taken_(std::move(entrants)) {
  const auto add = [&](const Aim& aim, std::size_t most) {
    const auto list = leaderboard.shortlist(aim);
    queues_.push_back({aim, most, {list.begin(), list.end()}});
  };
  for (const auto& aim : leaderboard.aims_of_singles())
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
  const auto admit = [&](const Contender& contender, const Configuration& set, bool is_sure) {
    const double cost_s = pace_.entry_s(contender, runner.has_built(job_.request(set, {})));
    if (!is_sure && (cost_s > time_s || sets.size() >= most_finalists)) return false;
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
      admit(contender, leaderboard_.set_of(contender), &contender == leaderboard_.stand_in(aim));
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
