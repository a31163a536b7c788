// The points of a space that a strategy has neither given nor heard of.
#pragma once

#include <optional>

#include "tuner/space/space.hpp"

namespace tuner {

class Untried {
 public:
  explicit Untried(const Space& space) : space_(space), cursor_(space.enumerate()) {}

  [[nodiscard]] bool contains(const Point& point) const { return !tried_.contains(point); }

  // False if it was tried before.
  bool take(const Point& point) { return tried_.insert(point).second; }

  // In the space's order.
  std::optional<Point> take_next() {
    while (auto point = cursor_()) {
      if (take(*point)) return point;
    }
    return std::nullopt;
  }

  std::optional<Point> take_random(Random& random) {
    for (int i = 0; i < most_draws; ++i) {
      auto point = space_.sample(random);
      if (!point || take(*point)) return point;
    }
    return take_next();
  }

 private:
  // So many misses in a row mean that the space is small and nearly used up.
  static constexpr int most_draws = 100;

  const Space& space_;
  Space::Cursor cursor_;
  PointSet tried_;
};

}  // namespace tuner
