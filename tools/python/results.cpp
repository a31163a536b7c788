#include "tools/python/results.hpp"

#include <algorithm>

#include "kernels/spec/sizes.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/energy_front.hpp"
#include "tools/app/findings.hpp"
#include "tuner/core/json.hpp"

namespace tuner::python {
namespace {

Json trial_json(const Trial& trial) {
  auto measurements = Json::array();
  for (const auto& [shape, samples, metrics] : trial.measurements) {
    if (!samples.empty())
      measurements.push_back({{"sizes", shape},
                              {"times", times_ms(samples, trusted_clock(samples))},
                              {"metrics", metrics}});
  }
  return {{"parameters", trial.configuration},
          {"status", to_text(trial.status)},
          {"has_failed", is_failure(trial.status)},
          {"cause", trial.cause},
          {"build_s", trial.build_s},
          {"device_s", trial.device_s},
          {"check_s", trial.check_s},
          {"measurements", measurements}};
}

Json trials_json(const db::Database& database, const db::Subject& subject) {
  const auto& kernel = subject.problem.user_kernel;
  const auto space = kernel ? kernel->space(&subject.device) : nullptr;
  auto list = Json::array();
  for (const auto& trial : db::stored_trials(database, subject)) {
    if (!space || space->find(trial.configuration)) list.push_back(trial_json(trial));
  }
  return list;
}

Json by_size_json(const app::Summary& summary) {
  auto list = Json::array();
  if (!summary.dispatch || !summary.subject.problem.user_kernel) return list;
  for (const auto& call : summary.dispatch->calls) {
    list.push_back({{"sizes", call.shape},
                    {"parameters", summary.dispatch->set_at(call.set)},
                    {"times", {call.ms_under(call.set)}}});
  }
  return list;
}

std::vector<std::string> warnings_of(const app::Summary& summary) {
  auto all = summary.check_warnings;
  for (const auto& text : {summary.remark, summary.result.shortfall}) {
    if (!text.empty()) all.push_back(text);
  }
  std::ranges::copy(app::warnings(summary.subject.problem, summary.result.best.configuration),
                    std::back_inserter(all));
  return all;
}

}  // namespace

Json results_json(const db::Database& database, const app::Summary& summary) {
  const auto& [device, software, problem] = summary.subject;
  const auto& result = summary.result;
  const auto& best = result.best;
  return {{"kernel_name", problem.kernel},
          {"device_name", device.name},
          {"platform_name", device.platform},
          {"platform_version", device.platform_version},
          {"opencl_c_version", device.c_version},
          {"driver_version", device.driver},
          {"best_config",
           {{"sizes", problem.user_kernel ? kernels::spec::sizes_of(problem).front() : Shape()},
            {"parameters", best.configuration},
            {"times", times_ms(best.samples, best.clock)},
            {"metrics", best.metrics}}},
          {"best_by_size", by_size_json(summary)},
          {"speedup", result.baseline ? Json(result.baseline->time_ms / best.time_ms) : Json()},
          {"objective", Objective(problem).text()},
          {"gain", summary.gain() ? Json(*summary.gain()) : Json()},
          {"metered", app::front_json(result.metered)},
          {"reference", summary.reference_account},
          {"warnings", warnings_of(summary)},
          {"evaluated", result.tally.evaluated},
          {"reused", result.tally.reused},
          {"stopped", to_text(result.stop_reason)},
          {"run", summary.run_id},
          {"seed", summary.seed},
          {"trials", trials_json(database, summary.subject)}};
}

}  // namespace tuner::python
