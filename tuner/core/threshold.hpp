// A result for a routine with two paths: the size below which it takes the direct one.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuner/core/result.hpp"

namespace tuner {

// Whole calls at one shape, on the host's clock, on either side of a threshold. A path that
// failed, or for which the budget had no time, has no figure.
struct PathTiming {
  Shape shape;
  std::optional<double> direct_ms;
  std::optional<double> indirect_ms;
  std::int64_t scratch_bytes = 0;  // of the indirect path
  std::string failure;
};

struct Threshold {
  std::string parameter;
  std::int64_t before = 0;
  std::int64_t after = 0;
  bool winner_is_used = false;  // under `after`, at the tuned size or in the spread
  PathTiming tuned_size;
  std::vector<PathTiming> moved_shapes;  // examples of other shapes that change path
  std::vector<PathTiming> ladder;        // of many sizes, from the smallest up
};

// Whether the tuned size gets any faster for it.
inline bool is_worth_applying(const Standing& winner, const std::optional<Threshold>& threshold) {
  if (!threshold) return !winner.is_baseline;
  return threshold->winner_is_used &&
         (!winner.is_baseline || threshold->after != threshold->before);
}

void to_json(nlohmann::json& out, const Threshold& threshold);
void from_json(const nlohmann::json& in, Threshold& threshold);

}  // namespace tuner
