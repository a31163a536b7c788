#include "tools/app/programs/native_sets.hpp"

#include <cmath>

#include "kernels/native/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/selection.hpp"

namespace tuner::app {
namespace {

// Infinite if they are too far apart. A generator's length does not matter.
double distance(const Problem& stored, const Problem& wanted) {
  if (stored.kernel != wanted.kernel || stored.precision != wanted.precision ||
      kernels::native::kernel_of(stored) == nullptr)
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
  auto set = kernels::default_set(problem, device);
  double nearest = HUGE_VAL;
  for (const auto& winner : winners) {
    const double apart = distance(winner.subject.problem, problem);
    if (apart >= nearest || !winner.verified || !is_meant_for(winner, device) ||
        kernels::refusal(problem, device, winner.standing.configuration))
      continue;
    nearest = apart;
    set = winner.standing.configuration;
  }
  return set;
}

}  // namespace tuner::app
