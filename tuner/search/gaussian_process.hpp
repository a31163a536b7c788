// Regression with error bars: a Gaussian process with a Matérn 5/2 kernel and a length scale for
// each coordinate.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tuner/search/encoding.hpp"

namespace tuner {

struct Prediction {
  double mean = 0;
  double deviation = 0;
};

class GaussianProcess {
 public:
  explicit GaussianProcess(std::size_t dimensions);
  ~GaussianProcess();

  // Moves the length scales and the noise toward those that explain the data best. The targets
  // should have mean 0 and deviation 1.
  void adapt(std::span<const Coordinates> inputs, std::span<const double> targets, int steps);

  // Inputs past the last target are still being measured: they narrow the error bars around them,
  // and leave the mean alone.
  void condition(std::span<const Coordinates> inputs, std::span<const double> targets);

  [[nodiscard]] std::vector<Prediction> predict(std::span<const Coordinates> inputs) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tuner
