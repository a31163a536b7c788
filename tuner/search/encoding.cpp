#include "tuner/search/encoding.hpp"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

// Sizes act through their ratios.
double compressed(double feature) { return std::asinh(feature); }

}  // namespace

Encoding::Encoding(const Space& space, const std::vector<Point>& samples) : space_(space) {
  for (std::size_t p = 0; p < space.parameters().size(); ++p) {
    const auto count = space.parameters()[p].values.size();
    if (count < 2) continue;
    Axis ranks{p};
    for (std::size_t i = 0; i < count; ++i) {
      ranks.positions.push_back(static_cast<float>(i) / static_cast<float>(count - 1));
    }
    axes_.push_back(std::move(ranks));
  }
  for (const auto& point : samples) {
    const auto features = space.features(point);
    for (std::size_t f = 0; f < features.size(); ++f) {
      const double value = compressed(features[f]);
      if (f == feature_ranges_.size()) feature_ranges_.push_back({value, value});
      feature_ranges_[f] = {std::min(feature_ranges_[f].low, value),
                            std::max(feature_ranges_[f].high, value)};
    }
  }
}

Coordinates Encoding::operator()(const Point& point) const {
  Coordinates coordinates;
  coordinates.reserve(dimensions());
  for (const auto& axis : axes_) coordinates.push_back(axis.positions[point[axis.parameter]]);
  const auto features = space_.features(point);
  for (std::size_t f = 0; f < feature_ranges_.size(); ++f) {
    const auto [low, high] = feature_ranges_[f];
    const double position = high > low ? (compressed(features[f]) - low) / (high - low) : 0;
    coordinates.push_back(static_cast<float>(position));
  }
  return coordinates;
}

}  // namespace tuner
