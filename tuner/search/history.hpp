// What a model-guided search has learnt, and how that becomes a model's targets.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "tuner/space/space.hpp"

namespace tuner {

class History {
 public:
  // An empty time is a failure. A second word on a point replaces the first.
  void add(const Point& point, std::optional<double> time);

  [[nodiscard]] std::size_t size() const { return ranked_.size(); }
  [[nodiscard]] bool has_success() const { return best_speed() > 0; }
  [[nodiscard]] double best_speed() const {
    return ranked_.empty() ? 0 : speeds_.at(ranked_.front());
  }

  // The fastest first, the failures last.
  [[nodiscard]] const std::vector<Point>& ranked() const { return ranked_; }

  // At most `count`: the fastest, and an even spread of the others.
  [[nodiscard]] std::vector<Point> digest(std::size_t count) const;

  // Standardised speeds; empty for a point that has no result yet.
  [[nodiscard]] std::vector<std::optional<double>> targets(const std::vector<Point>& points) const;

 private:
  std::unordered_map<Point, double, PointHash> speeds_;  // 1 / time; 0 for a failure
  std::vector<Point> ranked_;
};

}  // namespace tuner
