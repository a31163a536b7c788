// The shapes for which a job's result is to hold, and how their costs add up to one figure.
#pragma once

#include <cstddef>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

using Indices = std::vector<std::size_t>;  // into a domain's shapes
using Costs = std::vector<double>;         // one for each of them; infinite where there is none

struct WeightedShape {
  Shape shape;
  double weight = 1;         // one of 0 is timed only to see that the winner does not lose there
  bool is_held_out = false;  // nothing is fitted to it, so it can test what was
  bool is_costly = false;    // only the final times it
};

struct Domain {
  std::vector<WeightedShape> shapes{WeightedShape()};

  // The weights say how often a program makes each call, so their total time counts. Otherwise each
  // shape counts by its speed-up.
  bool has_counts = false;

  [[nodiscard]] std::size_t size() const { return shapes.size(); }
  [[nodiscard]] Indices all() const;
  [[nodiscard]] Indices fitted() const;  // those with a weight that are not held out
  [[nodiscard]] std::vector<Shape> at(const Indices& which) const;

  // By their weights: arithmetic with counts, and else geometric.
  [[nodiscard]] double mean(const Costs& costs, const Indices& which) const;
};

struct Pick {
  std::size_t candidate = 0;
  Indices shapes;  // at which it is the best of those picked, and better than the baseline
};

struct PickRules {
  Indices shapes;
  int most = 1;
  double compile_s = 0;      // with counts, a further pick must save more than this
  bool keeps_first = false;  // the first candidate is picked in any case
};

// A few candidates that together serve the shapes best. The best single one comes first, and then
// each that saves most, for as long as that is worth a compile.
std::vector<Pick> pick_few(const Domain& domain, const std::vector<const Costs*>& candidates,
                           const Costs& baseline, const PickRules& rules);

}  // namespace tuner
