// The configurations that a search may try. A space is never listed unless a caller asks for it:
// strategies sample it and move through it, so its size does not matter.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "tuner/core/value.hpp"
#include "tuner/space/random.hpp"

namespace tuner {

struct Parameter {
  std::string name;
  std::vector<Value> values;  // ascending
};

// For each parameter, an index into its values.
using Point = std::vector<std::uint32_t>;

struct PointHash {
  std::size_t operator()(const Point& point) const;
};
using PointSet = std::unordered_set<Point, PointHash>;

class Space {
 public:
  // Yields each point once, and then nothing. It must not outlive the space.
  using Cursor = std::function<std::optional<Point>()>;

  virtual ~Space() = default;

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }

  // The indices of those that have more than one value.
  [[nodiscard]] const std::vector<std::size_t>& free_parameters() const { return free_; }

  [[nodiscard]] virtual bool contains(const Point& point) const = 0;
  [[nodiscard]] virtual Cursor enumerate() const = 0;

  // Empty only if the space is.
  [[nodiscard]] virtual std::optional<Point> sample(Random& random) const = 0;

  // The point itself if it is in the space; else one that differs from it in as few other
  // parameters than `keep` as can be found quickly.
  [[nodiscard]] virtual std::optional<Point> repair(const Point& point,
                                                    std::optional<std::size_t> keep) const = 0;

  // Quantities that the space's author expects to explain speed, such as work per thread.
  [[nodiscard]] virtual std::vector<double> features(const Point& /*point*/) const { return {}; }

  // For each other value of each parameter, the point with that value, repaired.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;

  // A random walk of this many changes, mostly to adjacent values. It may end where it began.
  [[nodiscard]] Point wander(Point point, int steps, Random& random) const;

  // All points, unless there are more than `limit`.
  [[nodiscard]] std::optional<std::vector<Point>> list(std::size_t limit) const;

  [[nodiscard]] Configuration configuration(const Point& point) const;
  [[nodiscard]] std::optional<Point> find(const Configuration& configuration) const;

  // Brings a configuration from elsewhere into this space.
  [[nodiscard]] std::optional<Point> nearest(const Configuration& configuration) const;

 protected:
  explicit Space(std::vector<Parameter> parameters);

 private:
  std::vector<Parameter> parameters_;
  std::vector<std::size_t> free_;
};

// Sorts numbers by size, whatever their type, and drops repeats.
std::vector<Value> ascending(std::vector<Value> values);

}  // namespace tuner
