#include <fmt/core.h>

#include "tools/app/curve.hpp"
#include "tools/app/energy_front.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/print/restriction_notes.hpp"
#include "tools/cli/print/summary.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

Json to_json(const app::Summary& summary, const Standing& standing) {
  const auto& problem = summary.subject.problem;
  const auto rate = app::rates(problem, standing.time_ms);
  return {{"parameters", standing.configuration},
          {"time_ms", standing.time_ms},
          {"gflops", or_null(rate.gflops)},
          {"gb_per_s", or_null(rate.gb_per_s)},
          {"warnings", app::warnings(problem, standing.configuration)},
          {"metrics", standing.metrics},
          {"spread", standing.spread}};
}

Json to_json(const Trial& failure) {
  return {{"parameters", failure.configuration},
          {"time_ms", nullptr},
          {"status", to_text(failure.status)},
          {"cause", failure.cause}};
}

Json checks_json(const app::Summary& summary) {
  auto inputs = Json::array();
  double most = 0;
  for (const auto& [kind, largest] : summary.largest_errors) {
    inputs.push_back({{"inputs", kind}, {"largest_error", largest}});
    most = std::max(most, largest);
  }
  return {{"against", summary.reference_account},
          {"sizes", summary.checked_sizes},
          {"largest_error", most},
          {"inputs", inputs}};
}

}  // namespace

Json summary_json(const app::Summary& summary) {
  const auto& result = summary.result;
  const auto& tally = result.tally;
  Json out{{"kernel", summary.subject.problem.kernel},
           {"precision", app::precision_json(summary.subject.problem.precision)},
           {"problem", summary.subject.problem.arguments},
           {"device", summary.subject.device.name},
           {"library", summary.subject.software.path},
           {"run", summary.run_id},
           {"seed", summary.seed},
           {"workers", summary.workers},
           {"evaluated", tally.evaluated},
           {"reused", tally.reused},
           {"failed", tally.failed()},
           {"statuses", Json::object()},
           {"stopped", to_text(result.stop_reason)},
           {"wall_s", summary.wall_s},
           {"profile",
            {{"search_ended_s", result.search_ended_s},
             {"build_s", tally.build_s},
             {"device_s", tally.device_s},
             {"starved_s", tally.starved_s}}},
           {"clock", result.best.clock == Clock::host ? "host" : "device"},
           {"limit", app::limit_json(app::share_of_limit(summary.winner()))},
           {"baseline", nullptr},
           {"best", summary.error ? Json() : to_json(summary, result.best)},
           {"error", or_null(summary.error)},
           {"shortfall", result.shortfall.empty() ? Json() : Json(result.shortfall)},
           {"restricted", nullptr},
           {"remark", summary.remark},
           {"surveyed", summary.surveyed},
           {"speedup", nullptr},
           {"ties", Json::array()},
           {"rejected", Json::array()},
           {"causes", Json::object()},
           {"threshold", or_null(summary.threshold)},
           {"files", summary.exported}};
  const auto& problem = summary.subject.problem;
  out["spread"] =
      result.table ? app::curve_json(problem, *result.table, result.table->single()) : Json();
  out["dispatch"] =
      summary.dispatch ? app::curve_json(problem, *summary.dispatch, std::nullopt) : Json();
  if (const Objective objective(problem); !objective.is_time())
    out["objective"] = {{"expression", objective.text()},
                        {"gain", or_null(summary.gain())},
                        {"metered", app::front_json(result.metered)}};
  if (!summary.reference.empty()) {
    out["reference"] = summary.reference;
    out["checks"] = checks_json(summary);
    out["warnings"] = summary.check_warnings;
    out["suspects"] = Json::object();
    for (const auto& suspect : summary.suspects)
      out["suspects"][suspect.parameter] = suspect.wrong_values;
  }
  if (const auto restricted = restricted_standing(summary)) {
    out["restricted"] = to_json(summary, *restricted);
    out["restricted"]["unrestricted_gain"] = restricted->time_ms / result.best.time_ms;
  }
  if (result.baseline_failure) {
    out["baseline"] = to_json(*result.baseline_failure);
  } else if (result.baseline) {
    out["baseline"] = to_json(summary, *result.baseline);
    out["speedup"] = result.baseline->time_ms / result.best.time_ms;
  }
  for (const auto& [status, count] : tally.statuses) out["statuses"][to_text(status)] = count;
  for (const auto& [status, cause] : tally.first_causes) {
    if (is_failure(status)) out["causes"][to_text(status)] = cause;
  }
  for (const auto& tie : result.ties) out["ties"].push_back(to_json(summary, tie));
  for (const auto& trial : result.rejected) out["rejected"].push_back(to_json(trial));
  return out;
}

}  // namespace tuner::cli
