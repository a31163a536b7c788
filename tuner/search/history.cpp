#include "tuner/search/history.hpp"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

// A failure counts as slow but not as infinitely so: the fastest sets often lie just inside a
// limit.
constexpr double failure_quantile = 0.2;

// The model falls back to 0 where it has no data. Putting that above the mean makes it curious.
constexpr double optimism = 0.7;

}  // namespace

void History::add(const Point& point, std::optional<double> time) {
  const double speed = time ? 1 / *time : 0;
  if (!speeds_.insert_or_assign(point, speed).second) std::erase(ranked_, point);
  const auto speed_of = [&](const Point& other) { return speeds_.at(other); };
  ranked_.insert(std::ranges::upper_bound(ranked_, speed, std::greater(), speed_of), point);
}

std::vector<Point> History::digest(std::size_t count) const {
  if (ranked_.size() <= count) return ranked_;
  const auto top = count / 2;
  std::vector<Point> points(ranked_.begin(), ranked_.begin() + static_cast<std::ptrdiff_t>(top));
  for (std::size_t i = 0; i < count - top; ++i) {
    points.push_back(ranked_[top + i * (ranked_.size() - top) / (count - top)]);
  }
  return points;
}

std::vector<std::optional<double>> History::targets(const std::vector<Point>& points) const {
  const auto failures =
      std::ranges::partition_point(ranked_, [&](const Point& p) { return speeds_.at(p) > 0; });
  const auto slow_rank =
      (1 - failure_quantile) * static_cast<double>(failures - ranked_.begin() - 1);
  const double failure_speed =
      has_success() ? speeds_.at(ranked_[static_cast<std::size_t>(slow_rank)]) : 0;

  std::vector<std::optional<double>> targets;
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const auto& point : points) {
    auto& target = targets.emplace_back();
    const auto found = speeds_.find(point);
    if (found == speeds_.end()) continue;
    target = found->second > 0 ? found->second : failure_speed;
    ++count;
    sum += *target;
    squares += *target * *target;
  }
  const double mean = sum / count;
  const double deviation = std::sqrt(std::max(squares / count - mean * mean, 1e-12 * mean * mean));
  for (auto& target : targets) {
    if (target) target = (deviation > 0 ? (*target - mean) / deviation : 0) - optimism;
  }
  return targets;
}

}  // namespace tuner
