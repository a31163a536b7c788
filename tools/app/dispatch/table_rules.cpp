#include "tools/app/dispatch/table_rules.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/clblast/tables.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::app {
namespace {

namespace clblast = kernels::clblast;

constexpr double near_factor = 2;

}  // namespace

tuner_call features_of(const Shape& shape) {
  auto call = preload::describe(call_of(overlay({{"routine", ""}}, shape), 0));
  call.routine = "";
  return call;
}

tuner_condition near(const Shape& shape) {
  const auto call = features_of(shape);
  tuner_condition condition{};
  for (const int size : {TUNER_M, TUNER_N, TUNER_K}) {
    condition.least[size] = call.features[size] / near_factor;
    condition.most[size] = call.features[size] * near_factor;
  }
  return condition;
}

void limit_padding(tuner_condition& condition, const Configuration& set, double most) {
  if (!set.contains(clblast::threshold_name) || clblast::path_of(set) == clblast::Path::direct)
    return;
  const auto [tile, threshold] = clblast::tiling_of(set);
  condition.padded_from = std::pow(threshold, 3);
  std::ranges::transform(std::array{tile.m, tile.n, tile.k}, std::begin(condition.tile),
                         [](double size) { return static_cast<std::size_t>(size); });
  condition.most_padding = most;
}

double cost_ms(const DispatchTable& table, const Assignment& call, int set, Consumer consumer) {
  if (set == default_set) return call.default_ms;
  const auto& times = consumer == Consumer::run ? call.times_ms : call.plain_ms;
  double ms = times.at(static_cast<std::size_t>(set));
  if (ms <= 0) return HUGE_VAL;
  if (consumer == Consumer::run) return ms;
  auto own = clblast::by_table(table.defaults);
  for (const auto& [name, values] : clblast::by_table(table.set_at(set)))
    ms += values == own[name] ? 0 : table.switch_ms;
  return ms;
}

int set_for(const DispatchTable& table, const Assignment& call, Consumer consumer) {
  const bool pays = consumer == Consumer::run || call.default_ms <= 0 ||
                    cost_ms(table, call, call.set, consumer) < call.default_ms;
  return pays ? call.set : default_set;
}

std::vector<Branch> fit_branches(const DispatchTable& table, Consumer consumer, bool is_cautious) {
  BranchOptions options{.features = {TUNER_VOLUME, TUNER_NARROW, TUNER_AREA, TUNER_M, TUNER_N},
                        .is_cautious = is_cautious};
  if (table.calls.empty()) return {};
  const auto routine = value_or<std::string>(table.calls.front().shape, "routine", "");
  if (routine == "gemm") {
    options.features.insert(options.features.end(), {TUNER_K, TUNER_A_BY_ROWS, TUNER_B_BY_ROWS});
  } else {  // these routines choose their kernels by these
    options.features.insert(options.features.end(),
                            {TUNER_A_BY_ROWS, TUNER_GRAIN_M, TUNER_GRAIN_N});
  }
  if (routine.starts_with("ger")) options.features.push_back(TUNER_BY_ROWS);
  for (const auto& set : table.sets) limit_padding(options.sets.emplace_back(), set, 0);
  std::vector<Example> examples;
  for (const auto& call : table.calls) {
    auto& example =
        examples.emplace_back(features_of(call.shape), std::vector<double>(), call.is_held_out);
    for (int set = 0; set < std::ssize(table.sets); ++set) {
      double ms = cost_ms(table, call, set, consumer);
      if (is_cautious) ms += process_jitter_ms(ms);
      // Where the defaults fail, any set that works is a gain.
      const double default_ms = call.default_ms > 0 ? call.default_ms : 2 * ms;
      example.ratios.push_back(
          std::isinf(ms) ? ms : (ms + launch_jitter_ms) / (default_ms + launch_jitter_ms));
    }
  }
  return fit_branches(examples, options);
}

void assign_by_branches(DispatchTable& table) {
  const auto branches = fit_branches(table, Consumer::run);
  for (auto& call : table.calls) {
    const auto* branch = branch_for(branches, features_of(call.shape));
    call.set = branch != nullptr ? static_cast<int>(branch->set) : default_set;
  }
}

}  // namespace tuner::app
