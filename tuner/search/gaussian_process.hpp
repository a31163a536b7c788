// Regression with error bars: a Gaussian process with a Matérn 5/2 kernel and a length scale for
// each coordinate.
//
// It keeps its error bars for a set of candidates up to date as inputs are added, so that choosing
// among N candidates after n inputs costs N n operations and not N n².
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tuner/search/encoding.hpp"

namespace tuner {

struct Prediction {
  double mean = 0;
  // Includes the noise. What a smooth model takes for noise is mostly real, and a lone peak hides
  // in it.
  double deviation = 0;
};

class GaussianProcess {
 public:
  // For each coordinate, the distance over which the target is expected to change.
  explicit GaussianProcess(const std::vector<float>& typical_lengths);
  ~GaussianProcess();

  // Moves the length scales and the noise toward those that explain the data best. The targets'
  // deviation should be about 1. It takes effect at the next restart.
  void adapt(std::span<const Coordinates> inputs, std::span<const double> targets, int steps);

  // Begins again with these inputs, room for some more, and no candidates.
  void restart(std::span<const Coordinates> inputs, std::size_t room);
  [[nodiscard]] bool has_room() const;

  void add_input(const Coordinates& input);
  void add_candidates(std::span<const Coordinates> candidates);

  // Takes a target per input and gives a prediction per candidate. An input without a target is
  // still being measured: it narrows the error bars around it, and leaves the mean alone.
  [[nodiscard]] std::vector<Prediction> predict(
      std::span<const std::optional<double>> targets) const;

 private:
  struct Kernel;
  struct Posterior;
  std::unique_ptr<Kernel> kernel_;
  std::unique_ptr<Posterior> posterior_;
};

}  // namespace tuner
