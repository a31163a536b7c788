#include "tools/app/winner_json.hpp"

#include "tools/app/curve.hpp"
#include "tools/app/findings.hpp"
#include "tuner/core/json.hpp"

namespace tuner::app {

Json precision_json(Precision precision) {
  return precision == Precision::unstated ? Json() : Json(number(precision));
}

Json limit_json(const std::optional<ShareOfLimit>& limit) {
  if (!limit) return nullptr;
  return {{"share", limit->share},
          {"bound", limit->is_memory_bound ? "bandwidth" : "arithmetic"},
          {"peak", limit->peak},
          {"intensity", or_null(limit->intensity)}};
}

// Member by member, which is several times as fast as from a list of pairs.
Json winner_json(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto& standing = winner.standing;
  const auto rate = rates(winner);
  const auto limit = share_of_limit(winner);
  Json out;
  out["device"] = device.name;
  out["architecture"] = device.architecture();
  out["device_id"] = device.hardware_id();
  out["device_label"] = device.label;
  out["host"] = device.host;
  out["driver"] = device.driver;
  out["library"] = software.path;
  out["library_id"] = software.id;
  out["build_options"] = software.build_options;
  out["kernel"] = problem.kernel;
  out["title"] = title_of(winner.subject);
  out["precision"] = precision_json(problem.precision);
  out["problem"] = problem.arguments;
  out["parameters"] = standing.configuration;
  out["time_ms"] = has_time(winner) ? Json(standing.time_ms) : Json();
  out["clock"] = standing.clock == Clock::host ? "host" : "device";
  out["gflops"] = or_null(rate.gflops);
  out["gb_per_s"] = or_null(rate.gb_per_s);
  if (!standing.metrics.empty()) out["metrics"] = standing.metrics;
  out["limit"] = limit_json(limit);
  out["speedup"] = winner.baseline_ms ? Json(*winner.baseline_ms / standing.time_ms) : Json();
  out["spread"] =
      winner.spread ? curve_json(problem, *winner.spread, winner.spread->single()) : Json();
  out["threshold"] = or_null(winner.threshold);
  out["verified"] = winner.verified;
  out["verified_where_tuned"] = !software.id.empty() && !winner.has_failed;  // by a tuner of ours
  out["imported_from"] = or_null(winner.source);
  out["warnings"] = warnings(problem, standing.configuration);
  out["run"] = winner.run_id;
  out["tuned_at"] = winner.tuned_at;
  return out;
}

}  // namespace tuner::app
