// Time against energy, for the sets that a final has metered.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/core/result.hpp"

namespace tuner::app {

struct EnergyPoint {
  Configuration set;
  double time_ms = 0;
  double joules = 0;
  double error = 0;          // see energy_error_metric
  bool is_on_front = false;  // no other is both as fast and as frugal

  [[nodiscard]] double watts() const { return 1000 * joules / time_ms; }
  [[nodiscard]] std::string text() const;  // "12.5 mJ ±0.8%"
};

std::optional<EnergyPoint> energy_point(const Standing& standing);  // none unless it was metered

// Those that were metered, the fastest first.
std::vector<EnergyPoint> energy_front(const std::vector<Standing>& standings);
nlohmann::json front_json(const std::vector<Standing>& standings);

}  // namespace tuner::app
