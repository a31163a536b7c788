// The points of a space that a strategy has neither given nor heard of. Each take_ function marks
// the point that it returns.
#pragma once

#include <optional>
#include <vector>

#include "tuner/space/space.hpp"

namespace tuner {

class Untried {
 public:
  explicit Untried(const Space& space) : space_(space), cursor_(space.enumerate()) {}

  [[nodiscard]] bool contains(const Point& point) const { return !tried_.contains(point); }

  // False if it was tried before.
  bool take(const Point& point) { return tried_.insert(point).second; }

  std::optional<Point> take_first(const std::vector<Point>& points);

  // These are empty only if every point has been tried.
  std::optional<Point> take_next();  // in the space's order
  std::optional<Point> take_random(Random& random);
  std::optional<Point> take_near(const Point& centre, Random& random);

 private:
  const Space& space_;
  Space::Cursor cursor_;
  PointSet tried_;
};

}  // namespace tuner
