// Turns a point into the numbers that a model sees, each between 0 and 1. It reads the values of
// the parameters and never their names.
#pragma once

#include <vector>

#include "tuner/space/space.hpp"

namespace tuner {

using Coordinates = std::vector<float>;

class Encoding {
 public:
  // The samples give the range of the space's own features.
  Encoding(const Space& space, const std::vector<Point>& samples);

  [[nodiscard]] std::size_t dimensions() const { return axes_.size() + feature_ranges_.size(); }

  // For each coordinate, the distance over which speed may be expected to change.
  [[nodiscard]] std::vector<float> typical_lengths() const;

  [[nodiscard]] Coordinates operator()(const Point& point) const;

 private:
  struct Axis {
    std::size_t parameter = 0;
    std::vector<float> positions;  // by value
    float typical_length = 1;
  };
  struct Range {
    double low = 0;
    double high = 0;
  };

  const Space& space_;
  std::vector<Axis> axes_;
  std::vector<Range> feature_ranges_;
};

}  // namespace tuner
