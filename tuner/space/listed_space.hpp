// A space given by the list of its configurations, as a file of measurements gives it.
#pragma once

#include <vector>

#include "tuner/space/space.hpp"

namespace tuner {

class ListedSpace final : public Space {
 public:
  // All configurations must name the same parameters. Throws InputError.
  explicit ListedSpace(const std::vector<Configuration>& configurations);

  [[nodiscard]] std::size_t size() const { return points_.size(); }

  [[nodiscard]] bool contains(const Point& point) const override {
    return members_.contains(point);
  }
  [[nodiscard]] Cursor enumerate() const override;
  [[nodiscard]] std::optional<Point> sample(Random& random) const override;
  [[nodiscard]] std::optional<Point> repair(const Point& point,
                                            std::optional<std::size_t> keep) const override;

 private:
  std::vector<Point> points_;  // sorted, so that the file's order tells a strategy nothing
  PointSet members_;
};

}  // namespace tuner
