#include <fmt/core.h>

#include <cmath>

#include <algorithm>
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "tools/cli/print/summary.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

namespace calls = kernels::calls;

DispatchTable dispatch_of(const app::Summary& group) {
  return group.result.table.value_or(DispatchTable());
}

struct Totals {
  double default_ms = 0;
  double single_ms = 0;
  double tuned_ms = 0;
  double log_speedups = 0;
  double shapes = 0;

  void add(const DispatchTable& dispatch) {
    for (const auto& call : dispatch.calls) {
      default_ms += call.count * call.default_ms;
      single_ms += call.count * call.ms_under(dispatch.single());
      tuned_ms += call.count * call.ms_under(call.set);
      log_speedups += std::log(call.default_ms / call.ms_under(call.set));
      ++shapes;
    }
  }

  [[nodiscard]] double speedup() const { return shapes > 0 ? default_ms / tuned_ms : 1; }
  [[nodiscard]] double mean_speedup() const {
    return shapes > 0 ? std::exp(log_speedups / shapes) : 1;
  }
};

std::string path_of(const DispatchTable& dispatch, const Assignment& call) {
  const auto& set = dispatch.set_at(call.set);
  if (!set.contains(kernels::clblast::threshold_name)) return {};
  const bool is_direct =
      !calls::is_always_indirect(call.shape) &&
      calls::product_of(call.shape).is_below(kernels::clblast::tiling_of(set).threshold);
  return is_direct ? "direct" : "indirect";
}

std::string call_text(const app::WorkloadCall& call) {
  auto sizes = call.shape;
  const auto routine = to_text(sizes.extract("routine").mapped());
  std::erase_if(sizes, [](const auto& item) { return item.first.size() > 1; });
  return calls::find_form(routine) != nullptr ? calls::describe_call(call.shape)
                                              : routine + " " + describe_shape(sizes);
}

void print_group(const app::Summary& group) {
  const auto dispatch = dispatch_of(group);
  const auto& result = group.result;
  fmt::print("\nThe {} family, precision {}: ", calls::family_of(group.subject.problem).name,
             number(group.subject.problem.precision));
  if (group.error) {
    fmt::print("FAILED: {}\n", *group.error);
    return;
  }
  fmt::print("{}, {} failed, {} reused\n", counted(result.tally.evaluated, "trial"),
             result.tally.failed(), result.tally.reused);
  for (const auto& trial : result.rejected)
    fmt::print("  A set was rejected ({}): {}\n", to_text(trial.status), trial.cause);
  print_dispatch_table(dispatch);
  if (dispatch.sets.empty()) {
    fmt::print("  {}\n", why_baseline_stays(result.tally, result.shortfall));
  } else if (const auto failures = result.tally.failures(); !failures.empty()) {
    fmt::print("  {}.\n", failures);
  }
}

void print_left_alone(const std::vector<app::WorkloadCall>& left) {
  constexpr std::size_t most_shown = 12;  // for each reason
  std::map<std::string, std::vector<const app::WorkloadCall*>> by_reason;
  for (const auto& call : left) by_reason[call.obstacle].push_back(&call);
  for (const auto& [reason, group] : by_reason) {
    fmt::print("\nLeft alone, since {}:\n", reason);
    for (std::size_t i = 0; i < std::min(group.size(), most_shown); ++i) {
      fmt::print("  {} (precision {}, count {})\n", call_text(*group[i]),
                 number(group[i]->precision), group[i]->count);
    }
    if (group.size() > most_shown)
      fmt::print("  and {} more; --json lists all\n", group.size() - most_shown);
  }
}

void add_json(const app::Summary& group, Json& out) {
  const auto dispatch = dispatch_of(group);
  const auto& result = group.result;
  const auto precision = number(group.subject.problem.precision);
  const auto& family = calls::family_of(group.subject.problem).name;
  const auto first = static_cast<int>(out["sets"].size());
  for (const auto& set : dispatch.sets) {
    out["sets"].push_back({{"family", family},
                           {"precision", precision},
                           {"parameters", kernels::clblast::by_table(set)},
                           {"compile_s", dispatch.compile_s}});
  }
  for (const auto& call : dispatch.calls) {
    out["shapes"].push_back(overlay(call.shape, {{"precision", std::int64_t{precision}}}));
    out["shapes"].back().update({{"count", call.count},
                                 {"set", call.set == default_set ? Json() : Json(first + call.set)},
                                 {"path", path_of(dispatch, call)},
                                 {"baseline_ms", call.default_ms},
                                 {"time_ms", call.ms_under(call.set)},
                                 {"speedup", call.default_ms / call.ms_under(call.set)}});
  }
  Totals totals;
  totals.add(dispatch);
  out["families"].push_back(
      {{"family", family},
       {"precision", precision},
       {"run", group.run_id},
       {"error", or_null(group.error)},
       {"shortfall", result.shortfall.empty() ? Json() : Json(result.shortfall)},
       {"best_single_set", dispatch.sets.empty() ? Json() : Json(first)},
       {"baseline_ms", totals.default_ms},
       {"single_set_ms", totals.single_ms},
       {"time_ms", totals.tuned_ms}});
}

}  // namespace

void print_dispatch_table(const DispatchTable& dispatch) {
  const bool is_of_spread = std::ranges::any_of(dispatch.calls, &Assignment::is_held_out);
  Table rows{
      {"Call", is_of_spread ? "Weight" : "Count", "Set", "Path", "Default", "Tuned", "Speed-up"}};
  for (const auto& call : dispatch.calls) {
    const double ms = call.ms_under(call.set);
    rows.push_back({calls::describe_call(call.shape), fmt::format("{}", call.count),
                    call.set == default_set ? "default" : std::to_string(call.set + 1),
                    path_of(dispatch, call), format_ms(call.default_ms), format_ms(ms),
                    fmt::format("{:.2f}×", call.default_ms / ms)});
  }
  print_table(rows, "  ");
  if (dispatch.sets.empty()) return;
  Totals totals;
  totals.add(dispatch);
  const auto own = kernels::clblast::by_table(dispatch.defaults);
  for (std::size_t i = 0; i < dispatch.sets.size(); ++i) {
    fmt::print("  Set {}{}\n", i + 1,
               i > 0 || is_of_spread ? ""
                                     : fmt::format(", the best single set ({:.2f}× by itself)",
                                                   totals.default_ms / totals.single_ms));
    for (const auto& [table, values] : kernels::clblast::by_table(dispatch.sets[i])) {
      if (!own.contains(table) || values != own.at(table))
        fmt::print("    {}: {}\n", table, to_text(values));
    }
  }
  fmt::print(
      "  Each set costs the program a compile of {:.1f} s or more, unless the driver has it "
      "cached.\n",
      dispatch.compile_s);
}

void print_workload_summary(const app::WorkloadSummary& summary, const std::string& run_command) {
  fmt::print("{} on {}, in {:.0f} s\n", summary.file, summary.device.name, summary.wall_s);
  Totals totals;
  for (const auto& group : summary.groups) {
    print_group(group);
    totals.add(dispatch_of(group));
  }
  print_left_alone(summary.left_alone);
  if (totals.shapes == 0) return;
  fmt::print(
      "\nAll tuned calls: {} instead of {}, {:.2f}× as fast; the geometric mean over shapes is "
      "{:.2f}×.\n",
      format_ms(totals.tuned_ms), format_ms(totals.default_ms), totals.speedup(),
      totals.mean_speedup());
  const auto has_sets = [](const app::Summary& group) { return !dispatch_of(group).sets.empty(); };
  if (std::ranges::any_of(summary.groups, has_sets)) fmt::print("To use it: {}\n", run_command);
}

Json workload_json(const app::WorkloadSummary& summary) {
  Json out{{"workload", summary.file}, {"device", summary.device.name}, {"wall_s", summary.wall_s}};
  for (const char* list : {"families", "sets", "shapes", "left_alone"}) out[list] = Json::array();
  Totals totals;
  Tally tally;
  int failed = 0;
  for (const auto& group : summary.groups) {
    add_json(group, out);
    totals.add(dispatch_of(group));
    tally.evaluated += group.result.tally.evaluated;
    tally.reused += group.result.tally.reused;
    failed += group.result.tally.failed();
  }
  for (const auto& call : summary.left_alone) {
    out["left_alone"].push_back(
        overlay(call.shape, {{"precision", std::int64_t{number(call.precision)}},
                             {"count", call.count},
                             {"reason", call.obstacle}}));
  }
  out.update({{"evaluated", tally.evaluated},
              {"reused", tally.reused},
              {"failed", failed},
              {"speedup", totals.speedup()},
              {"geometric_mean_speedup", totals.mean_speedup()}});
  return out;
}

}  // namespace tuner::cli
