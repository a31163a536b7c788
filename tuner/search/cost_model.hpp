// Predicts what a trial will cost. Compile time grows as a product of unrolling factors, so its
// logarithm is nearly linear in the coordinates, and a linear model extrapolates to the monsters
// without ever having tried one.
#pragma once

#include <vector>

#include "tuner/search/encoding.hpp"

namespace tuner {

class CostModel {
 public:
  explicit CostModel(std::size_t dimensions);

  void add(const Coordinates& coordinates, double cost);

  // Takes in what was added since the last call.
  void refit();

  // Up to a factor that is the same for all.
  [[nodiscard]] double relative_cost(const Coordinates& coordinates) const;

 private:
  // The normal equations; the last row and column are the intercept's.
  std::vector<double> gram_;
  std::vector<double> moments_;
  std::vector<double> weights_;
};

}  // namespace tuner
