#include "kernels/clblast/calls/call_group.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/clblast/tables.hpp"
#include "tuner/core/error.hpp"
#include "tuner/job/tuning.hpp"

namespace tuner::kernels::calls {
namespace {

// A turn has many calls, so each gets less time than in the race of one kernel.
constexpr SamplingPlan turn_plan{
    .settled_runs = 5, .max_runs = 12, .time_ms = 6, .warm_up_ms = 0.2, .takes_turns = true};
constexpr double turn_overhead_s = 0.015;  // of each call
constexpr double hopeless_inflation = 4;

constexpr double pass_share = 0.1;  // of the budget; the final makes three
constexpr double lone_call_share = 0.2;
constexpr double probe_operations = 1e9;

double operations(const WeightedCall& call) { return extent_of(call.shape).operations; }

Trial time_own(JobContext bench, const CallGroup& group, const Indices& which, bool compiles_anew) {
  auto request = group.own_request(which);
  request.compiles_anew = compiles_anew;
  auto trial = run_all(bench.runner, {request}).front();
  bench.record.add_trial(Purpose::baseline, trial, bench.runner.now());
  if (is_failure(trial.status)) {
    throw JobError(fmt::format("the library's own parameters fail on these calls ({}: {})",
                               to_text(trial.status), trial.cause));
  }
  return trial;
}

// The largest call that is surely brief, or else the smallest.
std::size_t probe_among(const CallGroup& group) {
  return std::ranges::max(group.all(), {}, [&](std::size_t i) {
    const double work = operations(group.calls[i]);
    return work <= probe_operations ? work : -work;
  });
}

}  // namespace

Indices CallGroup::all() const {
  Indices indices(calls.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool CallGroup::is_hopeless(const Configuration& set, std::size_t call) const {
  if (!family().has_paths()) return false;
  const auto& shape = calls[call].shape;
  const auto tiling = clblast::tiling_of(set);
  const auto product = product_of(shape);
  if (is_always_indirect(shape)) return tiling.threshold >= clblast::always_direct;
  return !product.is_below(tiling.threshold) &&
         (must_be_direct(shape) || tiling.inflation(product) > hopeless_inflation);
}

Request CallGroup::own_request(const Indices& which) const {
  Request request{.problem = problem,
                  .configuration = own,
                  .shapes = {},
                  .fidelity = Fidelity::whole_source,
                  .plan = turn_plan,
                  .limits = limits};
  for (const auto i : which) request.shapes.push_back(calls[i].shape);
  return request;
}

Request CallGroup::request(const Configuration& set, const Indices& which) const {
  auto request = own_request(which);
  request.configuration = set;
  for (auto& shape : request.shapes) shape["scratch"] = std::string("kept");
  return request;
}

std::vector<WeightedCall> time_own_path(JobContext bench, CallGroup& group, double budget_s) {
  bench.observer.stage("timing the library's own parameters");
  const auto probed = probe_among(group);
  const auto probe = time_own(bench, group, {probed}, true);
  const double probe_s = median_ms(probe.measurements.front().samples) / 1000;
  const double probed_operations = operations(group.calls[probed]);

  std::vector<WeightedCall> left;
  double pass_s = 0;
  double least_turn_s = HUGE_VAL;
  for (auto& call : std::exchange(group.calls, {})) {
    const double turn_s = turn_overhead_s + probe_s * operations(call) / probed_operations;
    const bool fits =
        pass_s + turn_s <= budget_s * (group.calls.empty() ? lone_call_share : pass_share);
    least_turn_s = std::min(least_turn_s, turn_s);
    if (fits) pass_s += turn_s;
    (fits ? group.calls : left).push_back(std::move(call));
  }
  if (group.calls.empty())
    throw BudgetError(
        fmt::format("the budget is too short for any of these calls; give a larger --budget, at "
                    "least {:.0f} times this one",
                    std::ceil(least_turn_s / (budget_s * lone_call_share))));

  auto trial = time_own(bench, group, group.all(), false);
  for (const auto i : group.all()) {
    auto& call = group.calls[i];
    call.own_ms = median_ms(trial.measurements[i].samples);
    call.weight = group.has_counts ? call.count : call.count / call.own_ms;
  }
  group.own_build_s = trial.build_s += probe.build_s;
  group.own_pass_s = trial.device_s;
  std::ranges::sort(trial.measurements, std::greater(),
                    [](const Measurement& each) { return median_ms(each.samples); });
  group.limits =
      limits_after(trial, std::isfinite(budget_s) ? std::optional(budget_s) : std::nullopt);
  return left;
}

}  // namespace tuner::kernels::calls
