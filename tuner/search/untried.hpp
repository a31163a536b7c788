// The points of a space that a strategy has neither given nor heard of. Each take_ function marks
// the point that it returns.
#pragma once

#include <optional>
#include <vector>

#include "tuner/search/strategy.hpp"

namespace tuner {

class Untried {
 public:
  explicit Untried(const StrategySetup& setup)
      : space_(setup.space), shard_(setup.shard), cursor_(space_.enumerate()) {}

  [[nodiscard]] bool contains(const Point& point) const {
    return !tried_.contains(point) && shard_.has(space_, point);
  }

  // False if it was tried before, or is another shard's.
  bool take(const Point& point) { return shard_.has(space_, point) && tried_.insert(point).second; }

  std::optional<Point> take_first(const std::vector<Point>& points);

  // These are empty only if every point has been tried.
  std::optional<Point> take_next();  // in the space's order
  std::optional<Point> take_random(Random& random);
  std::optional<Point> take_near(const Point& centre, Random& random);

 private:
  const Space& space_;
  Shard shard_;
  Space::Cursor cursor_;
  PointSet tried_;
};

}  // namespace tuner
