#include "tuner/space/listed_space.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "tuner/core/error.hpp"

namespace tuner {
namespace {

std::vector<Parameter> parameters_of(const std::vector<Configuration>& configurations) {
  std::map<std::string, std::set<Value>> values;
  for (const auto& configuration : configurations) {
    for (const auto& [name, value] : configuration) values[name].insert(value);
  }
  if (values.empty()) throw InputError("it has no configurations");
  std::vector<Parameter> parameters;
  for (const auto& [name, own] : values)
    parameters.push_back({name, ascending({own.begin(), own.end()})});
  return parameters;
}

}  // namespace

ListedSpace::ListedSpace(const std::vector<Configuration>& configurations)
    : Space(parameters_of(configurations)) {
  for (const auto& configuration : configurations) {
    Point point;
    for (const auto& [name, values] : parameters()) {
      const auto given = configuration.find(name);
      if (given == configuration.end()) throw InputError(to_text(configuration) + " lacks " + name);
      point.push_back(
          static_cast<std::uint32_t>(std::ranges::find(values, given->second) - values.begin()));
    }
    if (members_.insert(point).second) points_.push_back(std::move(point));
  }
  std::ranges::sort(points_);
}

Space::Cursor ListedSpace::enumerate() const {
  return [this, next = points_.begin()]() mutable {
    return next == points_.end() ? std::nullopt : std::optional(*next++);
  };
}

std::optional<Point> ListedSpace::sample(Random& random) const { return random.pick(points_); }

// Moves one other parameter, by as few values as it can.
std::optional<Point> ListedSpace::repair(const Point& point,
                                         std::optional<std::size_t> keep) const {
  if (contains(point)) return point;
  std::optional<Point> closest;
  auto shortest = std::numeric_limits<std::uint32_t>::max();
  for (std::size_t p = 0; p < point.size(); ++p) {
    if (p == keep) continue;
    Point moved = point;
    for (moved[p] = 0; moved[p] < parameters()[p].values.size(); ++moved[p]) {
      const auto step = std::max(moved[p], point[p]) - std::min(moved[p], point[p]);
      if (step >= shortest || !contains(moved)) continue;
      shortest = step;
      closest = moved;
    }
  }
  return closest;
}

}  // namespace tuner
