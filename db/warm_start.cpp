#include "db/warm_start.hpp"

#include <algorithm>

namespace tuner::db {
namespace {

// Distances between problems. A size that differs by a factor of two counts 1.
constexpr double other_precision = 4;
constexpr double other_option = 2;  // such as a transpose
constexpr double other_model = 2;
constexpr double other_architecture = 3;
constexpr double other_vendor = 6;

double dissimilarity(const Subject& a, const Subject& b) {
  double sum = 0;
  for (const auto& [name, value] : a.problem.arguments) {
    const auto other = b.problem.arguments.find(name);
    if (other != b.problem.arguments.end() && other->second != value)
      sum += doublings(value, other->second).value_or(other_option);
  }
  const bool same_architecture = a.device.architecture() == b.device.architecture() &&
                                 a.device.float_vector_width == b.device.float_vector_width;
  if (a.problem.precision != b.problem.precision) sum += other_precision;
  if (!a.device.matches_model(b.device)) sum += other_model;
  if (!same_architecture) sum += other_architecture;
  if (a.device.vendor != b.device.vendor) sum += other_vendor;
  return sum;
}

}  // namespace

std::vector<Configuration> related_winners(const std::vector<Winner>& winners,
                                           const Subject& subject, std::size_t most) {
  std::vector<std::pair<double, const Winner*>> related;
  for (const auto& winner : winners) {
    if (!winner.has_failed && winner.subject.problem.kernel == subject.problem.kernel &&
        winner.subject.device.type == subject.device.type &&
        (winner.source || !winner.subject.is_same_as(subject))) {
      related.emplace_back(dissimilarity(winner.subject, subject), &winner);
    }
  }
  std::ranges::sort(related);  // equally near ones keep their order
  std::vector<Configuration> sets;
  for (const auto& [apart, winner] : related) {
    const auto& set = winner->standing.configuration;
    if (sets.size() < most && std::ranges::find(sets, set) == sets.end()) sets.push_back(set);
  }
  return sets;
}

}  // namespace tuner::db
