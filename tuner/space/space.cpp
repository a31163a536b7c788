#include "tuner/space/space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tuner/space/expression.hpp"

namespace tuner {
namespace {

bool is_number(const Value& value) { return !std::holds_alternative<std::string>(value); }

double distance(const Value& a, const Value& b) {
  if (is_number(a) && is_number(b))
    return std::abs(as_real(as_operand(a)) - as_real(as_operand(b)));
  return a == b ? 0 : std::numeric_limits<double>::infinity();
}

std::optional<Point> closest_values(const std::vector<Parameter>& parameters,
                                    const Configuration& configuration) {
  Point point;
  for (const auto& [name, values] : parameters) {
    const auto given = configuration.find(name);
    if (given == configuration.end()) return std::nullopt;
    const auto closest = std::ranges::min_element(
        values, {}, [&](const Value& value) { return distance(value, given->second); });
    point.push_back(static_cast<std::uint32_t>(closest - values.begin()));
  }
  return point;
}

}  // namespace

std::size_t PointHash::operator()(const Point& point) const {
  std::uint64_t hash = 0;
  for (const auto index : point) hash = (hash + index + 1) * 0x9e3779b97f4a7c15U ^ (hash >> 29U);
  return static_cast<std::size_t>(hash);
}

std::vector<Value> ascending(std::vector<Value> values) {
  std::ranges::sort(values, [](const Value& a, const Value& b) {
    return is_number(a) && is_number(b) ? as_real(as_operand(a)) < as_real(as_operand(b)) : a < b;
  });
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

Space::Space(std::vector<Parameter> parameters) : parameters_(std::move(parameters)) {
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    if (parameters_[p].values.size() > 1) free_.push_back(p);
  }
}

Point Space::wander(Point point, int steps, Random& random) const {
  for (int step = 0; step < steps && !free_.empty(); ++step) {
    const auto p = random.pick(free_);
    const auto count = parameters_[p].values.size();
    const bool up = point[p] == 0 || (point[p] + 1 < count && random.below(2) == 0);
    const auto adjacent = up ? point[p] + 1 : point[p] - 1;
    Point moved = point;
    moved[p] = random.below(2) == 0
                   ? adjacent
                   : static_cast<std::uint32_t>((point[p] + 1 + random.below(count - 1)) % count);
    point = repair(moved, p).value_or(point);
  }
  return point;
}

std::vector<Point> Space::neighbours(const Point& point) const {
  std::vector<Point> found;
  PointSet seen{point};
  for (std::size_t p = 0; p < point.size(); ++p) {
    Point moved = point;
    for (moved[p] = 0; moved[p] < parameters_[p].values.size(); ++moved[p]) {
      if (moved[p] == point[p]) continue;
      auto repaired = repair(moved, p);
      if (repaired && seen.insert(*repaired).second) found.push_back(std::move(*repaired));
    }
  }
  return found;
}

std::optional<std::vector<Point>> Space::list(std::size_t limit) const {
  std::vector<Point> points;
  const auto cursor = enumerate();
  while (auto point = cursor()) {
    if (points.size() == limit) return std::nullopt;
    points.push_back(std::move(*point));
  }
  return points;
}

Configuration Space::configuration(const Point& point) const {
  Configuration named;
  for (std::size_t p = 0; p < point.size(); ++p) {
    named[parameters_[p].name] = parameters_[p].values[point[p]];
  }
  return named;
}

std::optional<Point> Space::find(const Configuration& wanted) const {
  auto point = closest_values(parameters_, wanted);
  if (point && contains(*point) && configuration(*point) == wanted) return point;
  return std::nullopt;
}

std::optional<Point> Space::nearest(const Configuration& wanted) const {
  const auto point = closest_values(parameters_, wanted);
  return point ? repair(*point, std::nullopt) : std::nullopt;
}

}  // namespace tuner
