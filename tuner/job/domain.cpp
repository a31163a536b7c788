#include "tuner/job/domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tuner {
namespace {

constexpr double least_saving = 0.005;

// A shape at which the first pick is slower stays with the baseline. But that pick is to be the
// best single one, so a loss counts against it, up to this factor.
constexpr double most_counted_loss = 2;

// Where the baseline fails, any cost is better than this.
constexpr double vast_cost = 1e30;

Costs least_of(Costs a, const Costs& b) {
  std::ranges::transform(a, b, a.begin(), [](double x, double y) { return std::min(x, y); });
  return a;
}

bool pays(const Domain& domain, const PickRules& rules, double before, double after) {
  double calls = 0;
  for (const auto i : rules.shapes) calls += domain.shapes[i].weight;
  return after < (1 - least_saving) * before &&
         (!domain.has_counts || calls * (before - after) > 1000 * rules.compile_s);
}

}  // namespace

Indices Domain::all() const {
  Indices indices(size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Indices Domain::fitted() const {
  auto indices = all();
  std::erase_if(indices,
                [&](std::size_t i) { return shapes[i].weight == 0 || shapes[i].is_held_out; });
  return indices;
}

std::vector<Shape> Domain::at(const Indices& which) const {
  std::vector<Shape> chosen;
  for (const auto i : which) chosen.push_back(shapes[i].shape);
  return chosen;
}

double Domain::mean(const Costs& costs, const Indices& which) const {
  if (which.size() == 1) return costs[which.front()];
  double sum = 0;
  double weights = 0;
  for (const auto i : which) {
    if (shapes[i].weight == 0) continue;
    sum += shapes[i].weight * (has_counts ? costs[i] : std::log(costs[i]));
    weights += shapes[i].weight;
  }
  return has_counts ? sum / weights : std::exp(sum / weights);
}

std::vector<Pick> pick_few(const Domain& domain, const std::vector<const Costs*>& candidates,
                           const Costs& baseline, const PickRules& rules) {
  Costs so_far;
  for (const double cost : baseline)
    so_far.push_back(std::min(most_counted_loss * cost, vast_cost));
  std::vector<Pick> picks;
  while (std::ssize(picks) < rules.most && !candidates.empty()) {
    std::vector<double> means;
    for (const auto* costs : candidates)
      means.push_back(domain.mean(least_of(so_far, *costs), rules.shapes));
    const auto best =
        picks.empty() && rules.keeps_first ? means.begin() : std::ranges::min_element(means);
    if (!picks.empty() && !pays(domain, rules, domain.mean(so_far, rules.shapes), *best)) break;
    picks.push_back({static_cast<std::size_t>(best - means.begin())});
    so_far = least_of(least_of(so_far, baseline), *candidates[picks.back().candidate]);
  }
  for (const auto i : picks.empty() ? Indices() : rules.shapes) {
    const auto cost = [&](const Pick& pick) { return (*candidates[pick.candidate])[i]; };
    auto& best = *std::ranges::min_element(picks, {}, cost);
    if (cost(best) < baseline[i]) best.shapes.push_back(i);
  }
  return picks;
}

}  // namespace tuner
