#include "tools/app/programs/native_sets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/app/selection.hpp"

namespace tuner::app {
namespace {

// Infinite if they are too far apart. A generator's length does not matter.
double distance(const Problem& stored, const Problem& wanted) {
  if (stored.kernel != wanted.kernel || stored.precision != wanted.precision ||
      kernels::kernel_of(stored) == nullptr)
    return HUGE_VAL;
  double sum = 0;
  for (const auto& [name, value] : wanted.arguments) {
    const auto other = stored.arguments.find(name);
    if (other == stored.arguments.end()) return HUGE_VAL;
    if (other->second == value) continue;
    const double apart = doublings(value, other->second).value_or(HUGE_VAL);
    if (name.size() == 1 && apart > 1 && wanted.precision != Precision::unstated) return HUGE_VAL;
    sum += apart;
  }
  return sum;
}

}  // namespace

Configuration native_set(const std::vector<db::Winner>& winners, const Problem& problem,
                         const Device& device) {
  const auto defaults = kernels::default_set(problem, device);
  auto set = defaults;
  const auto spread = std::ranges::find_if(winners, [&](const db::Winner& winner) {
    const auto& stored = winner.subject.problem;
    return winner.spread && winner.verified && is_meant_for(winner, device) &&
           stored.kernel == problem.kernel && stored.precision == problem.precision;
  });
  if (spread != winners.end()) {
    const auto call = overlay(problem.arguments, {{"routine", problem.kernel}, {"layout", "col"}});
    set = spread->spread->set_at(native_set_for(*spread->spread, call));
  }
  // Beside a table for all sizes, a winner counts only at its own.
  double nearest = spread != winners.end() ? std::numeric_limits<double>::min() : HUGE_VAL;
  for (const auto& winner : winners) {
    const double apart = distance(winner.subject.problem, problem);
    const auto whole = overlay(defaults, winner.standing.configuration);
    if (apart >= nearest || winner.spread || !winner.verified || !is_meant_for(winner, device) ||
        kernels::refusal(problem, device, whole))
      continue;
    nearest = apart;
    set = whole;
  }
  return set;
}

}  // namespace tuner::app
