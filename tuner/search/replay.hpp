// Runs a strategy on a space that has been measured in full, so that strategies can be compared
// over many seeds without a device. The strategy is told only of what it asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tuner/search/measured_space.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/space/listed_space.hpp"

namespace tuner {

struct ReplayRun {
  std::uint64_t seed = 0;
  std::vector<Point> visited;
  // The optimum's cost over the best found, after each evaluation; 0 until one succeeds.
  std::vector<double> fractions;
  std::optional<std::size_t> converged_at;  // where a live search would have stopped early
};

class Replay {
 public:
  // Throws InputError.
  explicit Replay(const MeasuredSpace& recording);

  [[nodiscard]] const ListedSpace& space() const { return space_; }

  // A failure costs an evaluation. Ends early only where the space does.
  [[nodiscard]] ReplayRun run(const StrategyEntry& strategy, std::size_t evaluations,
                              std::uint64_t seed) const;

 private:
  ListedSpace space_;
  std::unordered_map<Point, std::optional<double>, PointHash> costs_;
  double optimum_ = 0;
};

}  // namespace tuner
