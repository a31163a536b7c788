#include "tools/cli/print/objective_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/app/energy_front.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {

Table metric_rows(const TuningResult& result) {
  const auto cell = [](const Standing& standing, const std::string& name) {
    if (name != energy_metric) return to_text(standing.metrics.at(name));
    const auto point = app::energy_point(standing);
    return point ? point->text() : "";
  };
  Table rows;
  for (const char* name : {energy_metric, registers_metric, spills_metric, shared_metric}) {
    if (!result.best.metrics.contains(name)) continue;
    rows.push_back(
        {name, result.baseline ? cell(*result.baseline, name) : "failed", cell(result.best, name)});
  }
  return rows;
}

std::string gain_sentence(const app::Summary& summary) {
  const Objective objective(summary.subject.problem);
  if (objective.is_time() || !summary.gain()) return {};
  return fmt::format("Gain in {}{}: {:.2f}×. The winner for time stays as it is.", objective.text(),
                     summary.result.table ? " at this size" : "", *summary.gain());
}

void print_energy_front(const TuningResult& result) {
  const auto points = app::energy_front(result.metered);
  if (points.empty()) return;
  const auto is_common = [&](const auto& parameter) {
    return std::ranges::all_of(points, [&](const auto& point) {
      return point.set.at(parameter.first) == parameter.second;
    });
  };
  Table table{{"time", "energy", "power", "", "parameters that differ"}};
  for (const auto& point : points) {
    auto differing = point.set;
    std::erase_if(differing, is_common);
    std::string place = point.is_on_front ? "front" : "";
    if (point.set == result.best.configuration) place = trimmed(place + " best");
    table.push_back({format_ms(point.time_ms), point.text(), fmt::format("{:.0f} W", point.watts()),
                     place, to_text(differing)});
  }
  fmt::print(
      "\nThe finalists, with a run's energy and its 95% interval. No other beats one on the front "
      "in both:\n");
  print_table(table, "  ");
}

}  // namespace tuner::cli
