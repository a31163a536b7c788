#include "tuner/search/untried.hpp"

namespace tuner {
namespace {

// So many misses in a row mean that the space, or the neighbourhood, is nearly used up.
constexpr int most_draws = 100;
constexpr int draws_per_distance = 20;

}  // namespace

std::optional<Point> Untried::take_first(const std::vector<Point>& points) {
  for (const auto& point : points) {
    if (take(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Untried::take_next() {
  while (auto point = cursor_()) {
    if (take(*point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Untried::take_random(Random& random) {
  for (int i = 0; i < most_draws; ++i) {
    auto point = space_.sample(random);
    if (!point || take(*point)) return point;
  }
  return take_next();
}

std::optional<Point> Untried::take_near(const Point& centre, Random& random) {
  for (int i = 0; i < most_draws; ++i) {
    auto point = space_.wander(centre, 1 + i / draws_per_distance, random);
    if (take(point)) return point;
  }
  return take_random(random);
}

}  // namespace tuner
