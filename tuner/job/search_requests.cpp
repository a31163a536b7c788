#include "tuner/job/search_requests.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/measure/objective.hpp"

namespace tuner {
namespace {

constexpr SamplingPlan search_plan{.settled_runs = 4, .max_runs = 10, .time_ms = 60};

// A run this long hardly feels its launch, so two that agree are enough.
constexpr double long_run_ms = 2;

// No noise makes the best look this much slower, so one run is enough to know. But a set that is
// the best at some shapes can be slower than that at another.
constexpr double plainly_slow = 1.5;
constexpr double plainly_slow_elsewhere = 2.5;

}  // namespace

Request SearchRequests::trial(const Aim& aim, const Point& point, const Progress& progress) const {
  const auto& part = job_.parts[aim.part];
  const auto set = job_.set_of(part, part.space->configuration(point));
  auto shapes = job_.served(set, part.sample);
  auto aimed = aim.shapes;
  std::erase_if(aimed, [&](std::size_t i) { return std::ranges::count(shapes, i) == 0; });
  if (!part.starts_at_first && !aimed.empty()) {
    std::ranges::sort(aimed, {}, [&](auto i) {
      return job_.domain.shapes[i].weight * leaderboard_.baseline().ms[i];
    });
    std::iter_swap(shapes.begin(), std::ranges::find(shapes, aimed[aimed.size() / 2]));
  }
  auto request = timing(set, shapes, progress.best_ms);
  if (shapes.empty()) return request;

  request.checked_shapes = job_.trial_checks(set);  // once is enough
  // Its time at one shape does not tell what another objective comes to at the others.
  if (job_.domain.size() > 1 && !Objective(job_.problem).is_time()) return request;
  if (job_.most_sets > 1 && progress.begun < part.uncut_trials) return request;
  const double limit_ms = cutoff_ms(aim, progress.leader, shapes.front());
  if (std::isfinite(limit_ms)) request.plan.cutoff_ms = leaderboard_.slowdown() * limit_ms;
  return request;
}

Request SearchRequests::retiming(const Contender& contender, std::optional<double> best_ms) const {
  const auto set = leaderboard_.set_of(contender);
  return timing(set, job_.served(set, job_.parts[contender.part].sample), best_ms);
}

Request SearchRequests::drift_reading() const {
  auto request = job_.request(job_.baseline, job_.domain.fitted());
  request.limits = limits_;
  request.plan = job_.plan(search_plan);
  request.plan.is_checked = job_.domain.size() == 1;
  return request;
}

Request SearchRequests::timing(const Configuration& set, const Indices& shapes,
                               std::optional<double> best_ms) const {
  auto request = job_.request(set, shapes);
  request.limits = limits_;
  request.plan = job_.plan(search_plan);
  if (job_.domain.size() == 1 && best_ms > long_run_ms) request.plan.settled_runs = 2;
  if (job_.runs) request.plan = {.min_runs = *job_.runs, .max_runs = *job_.runs};
  return request;
}

double SearchRequests::cutoff_ms(const Aim& aim, const std::optional<Contender>& leader,
                                 std::size_t shape) const {
  const double default_ms = leaderboard_.baseline().ms[shape];
  const double leader_ms = leader ? leader->ms[shape] : default_ms;
  const bool is_aimed_at = std::ranges::count(aim.shapes, shape) > 0 || aim.loss_power > 0;
  const bool may_be_best_elsewhere =
      !is_aimed_at || (job_.must_not_lose.empty() && !job_.domain.has_counts && job_.most_sets > 1);
  return (may_be_best_elsewhere ? plainly_slow_elsewhere : plainly_slow) *
         (job_.domain.size() == 1 ? std::min(leader_ms, default_ms) : leader_ms);
}

}  // namespace tuner
