#include "tuner/search/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tuner {
namespace {

// Hardware favours sizes that are powers of two, which no smooth function of the rank can express.
// So that is a coordinate of its own, which is expected to matter less.
constexpr float power_of_two_length = 2;

constexpr float feature_length = 1;

bool is_size(const Value& value) {
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr && *whole > 0;
}

bool is_power_of_two(const Value& value) {
  return is_size(value) &&
         std::has_single_bit(static_cast<std::uint64_t>(std::get<std::int64_t>(value)));
}

// Sizes act through their ratios.
double compressed(double feature) { return std::asinh(feature); }

}  // namespace

Encoding::Encoding(const Space& space, const std::vector<Point>& samples) : space_(space) {
  for (const auto p : space.free_parameters()) {
    const auto& values = space.parameters()[p].values;
    Axis ranks{p};
    Axis powers{.parameter = p, .typical_length = power_of_two_length};
    for (std::size_t i = 0; i < values.size(); ++i) {
      ranks.positions.push_back(static_cast<float>(i) / static_cast<float>(values.size() - 1));
      powers.positions.push_back(is_power_of_two(values[i]) ? 1 : 0);
    }
    axes_.push_back(std::move(ranks));
    const auto count = std::ranges::count_if(values, is_power_of_two);
    if (values.size() > 2 && std::ranges::all_of(values, is_size) && count > 0 &&
        count < std::ssize(values)) {
      axes_.push_back(std::move(powers));
    }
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

std::vector<float> Encoding::typical_lengths() const {
  std::vector<float> lengths;
  for (const auto& axis : axes_) lengths.push_back(axis.typical_length);
  lengths.resize(dimensions(), feature_length);
  return lengths;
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
