#include "tools/app/energy_front.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/core/json.hpp"

namespace tuner::app {

std::string EnergyPoint::text() const {
  return fmt::format("{:.4g} {} ±{:.1f}%", joules < 1 ? 1000 * joules : joules,
                     joules < 1 ? "mJ" : "J", 100 * error / joules);
}

std::optional<EnergyPoint> energy_point(const Standing& standing) {
  const double joules = value_or(standing.metrics, energy_metric, 0.0);
  if (joules <= 0 || standing.time_ms <= 0) return std::nullopt;
  return EnergyPoint{standing.configuration, standing.time_ms, joules,
                     value_or(standing.metrics, energy_error_metric, 0.0)};
}

std::vector<EnergyPoint> energy_front(const std::vector<Standing>& standings) {
  std::vector<EnergyPoint> points;
  for (const auto& standing : standings) {
    if (auto point = energy_point(standing)) points.push_back(std::move(*point));
  }
  std::ranges::sort(points, {},
                    [](const EnergyPoint& it) { return std::pair(it.time_ms, it.joules); });
  double least = HUGE_VAL;
  for (auto& point : points) {
    point.is_on_front = point.joules < least;
    least = std::min(least, point.joules);
  }
  return points;
}

Json front_json(const std::vector<Standing>& standings) {
  auto list = Json::array();
  for (const auto& [set, time_ms, joules, error, is_on_front] : energy_front(standings)) {
    list.push_back({{"parameters", set},
                    {"time_ms", time_ms},
                    {energy_metric, joules},
                    {energy_error_metric, error},
                    {"on_front", is_on_front}});
  }
  return list;
}

}  // namespace tuner::app
