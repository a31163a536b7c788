#include "db/warm_start.hpp"

#include <algorithm>
#include <cmath>

#include "db/formats/clblast_families.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

// Distances between problems. A size that differs by a factor of two counts 1.
constexpr double other_precision = 4;
constexpr double other_option = 2;  // such as a transpose
constexpr double other_model = 2;
constexpr double other_architecture = 3;
constexpr double other_vendor = 6;

// From 0 for equal texts to 1 for quite different ones.
double unlikeness(const std::string& a, const std::string& b) {
  return a == b ? 0
                : static_cast<double>(edit_distance(a, b)) /
                      static_cast<double>(std::max(a.size(), b.size()));
}

// Vendors number their architectures in order, as in SM8.6 and SM9.0, or gfx906 and gfx1030.
double generation_gap(const std::string& a, const std::string& b) {
  const auto number_in = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isdigit(c) == 0; });
    return parse_number<double>(text).value_or(0);
  };
  constexpr double full_gap = 0.3;
  const double gap = std::abs(std::log(number_in(a) / number_in(b))) / full_gap;
  return gap < 1 ? gap : 1;
}

double dissimilarity(const Subject& a, const Subject& b) {
  double sum = 0;
  for (const auto& [name, value] : a.problem.arguments) {
    const auto other = b.problem.arguments.find(name);
    if (other != b.problem.arguments.end() && other->second != value)
      sum += doublings(value, other->second).value_or(other_option);
  }
  if (a.problem.precision != b.problem.precision) sum += other_precision;
  const auto one = clblast_names(a.device);
  const auto other = clblast_names(b.device);
  if (!a.device.matches_model(b.device)) sum += other_model + unlikeness(one.name, other.name) / 2;
  if (one.architecture != other.architecture) {
    sum += other_architecture + 2 * generation_gap(one.architecture, other.architecture);
  } else if (a.device.is_cpu() && a.device.float_vector_width != b.device.float_vector_width) {
    sum += other_architecture;
  }
  if (one.vendor != other.vendor) sum += other_vendor;
  return sum;
}

}  // namespace

std::vector<const Winner*> nearest_first(const std::vector<Winner>& winners,
                                         const Subject& subject) {
  std::vector<std::pair<double, const Winner*>> related;
  for (const auto& winner : winners) {
    if (!winner.has_failed && winner.subject.problem.kernel == subject.problem.kernel &&
        winner.subject.device.type == subject.device.type &&
        (winner.source || !winner.subject.is_same_as(subject))) {
      related.emplace_back(dissimilarity(winner.subject, subject), &winner);
    }
  }
  std::ranges::sort(related);  // equally near ones keep their order
  std::vector<const Winner*> ordered;
  for (const auto& [apart, winner] : related) ordered.push_back(winner);
  return ordered;
}

std::vector<Configuration> related_winners(const std::vector<Winner>& winners,
                                           const Subject& subject, std::size_t most) {
  std::vector<Configuration> sets;
  for (const auto* winner : nearest_first(winners, subject)) {
    const auto& set = winner->standing.configuration;
    if (sets.size() < most && std::ranges::find(sets, set) == sets.end()) sets.push_back(set);
  }
  return sets;
}

}  // namespace tuner::db
