// The forms of `compare` that programs read.
#include <fmt/core.h>

#include <cmath>
#include <iostream>

#include "db/formats/csv.hpp"
#include "tools/app/curve.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/print/compare_view.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

Json slowdown_json(const db::Slowdown& slowdown) {
  return slowdown && std::isinf(*slowdown) ? Json("fails") : or_null(slowdown);
}

Value cell(const std::optional<double>& number) {
  if (!number) return std::string();
  return std::isinf(*number) ? Value("fails") : Value(*number);
}

Json to_json(const app::RaceTiming& winner) {
  return {{"time_ms", or_null(winner.time_ms)},
          {"ratio", or_null(winner.ratio)},
          {"failure", winner.failure}};
}

Json to_json(const app::ComparedProblem& compared) {
  const auto& [problem, columns, common] = compared.comparison;
  const auto labels = column_labels(compared.comparison);
  const auto ratios = time_ratios(compared.comparison);
  Json out{{"kernel", problem.kernel},        {"precision", app::precision_json(problem.precision)},
           {"problem", problem.arguments},    {"differing", Json::array()},
           {"best_for_all", or_null(common)}, {"measured_on", nullptr}};
  for (const auto& [name, differs] : parameter_differences(compared.comparison)) {
    if (differs) out["differing"].push_back(name);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    auto entry = app::winner_json(columns[i].winner);
    entry["label"] = labels[i];
    entry["ratio"] = or_null(ratios[i]);
    entry["results"] = columns[i].results;
    entry["with_best_for_all"] = slowdown_json(columns[i].of_common);
    auto& losses = entry["with_winners"] = Json::array();
    for (const auto& slowdown : columns[i].of_winners) losses.push_back(slowdown_json(slowdown));
    auto& effects = entry["effects"] = Json::object();
    for (const auto& [name, share] : columns[i].effects) effects[name] = share;
    entry["measured"] = compared.measured ? to_json(compared.measured->timings[i]) : Json();
    out["devices"].push_back(std::move(entry));
  }
  if (compared.measured)
    out["measured_on"] = {{"device", compared.measured->device.name},
                          {"current", to_json(compared.measured->current)}};
  return out;
}

void write_rows(const app::ComparedProblem& compared) {
  const auto& [problem, columns, common] = compared.comparison;
  const auto labels = column_labels(compared.comparison);
  const auto ratios = time_ratios(compared.comparison);
  std::vector<std::string> differing;
  for (const auto& [name, differs] : parameter_differences(compared.comparison)) {
    if (differs) differing.push_back(name);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& winner = columns[i].winner;
    const auto& standing = winner.standing;
    const auto rate = app::rates(winner);
    const auto speedups = app::speedups_of(winner.spread.get());
    std::vector<std::string> losses;
    for (const auto& slowdown : columns[i].of_winners)
      losses.push_back(slowdown ? to_text(cell(slowdown)) : "?");
    std::vector<std::string> effects;
    for (const auto& [name, share] : columns[i].effects)
      effects.push_back(fmt::format("{}={:.3f}", name, share));
    db::write_csv_row(
        std::cout,
        {problem.kernel,
         problem.precision == Precision::unstated ? cell({})
                                                  : std::int64_t{number(problem.precision)},
         describe_shape(problem.arguments),
         winner.subject.device.name,
         labels[i],
         app::has_time(winner) ? standing.time_ms : cell({}),
         cell(rate.gflops),
         cell(rate.gb_per_s),
         cell(ratios[i]),
         winner.verified,
         to_text(standing.configuration),
         join(differing, " "),
         join(losses, " "),
         to_text(common.value_or(Configuration{})),
         cell(columns[i].of_common),
         join(effects, " "),
         compared.measured ? cell(compared.measured->timings[i].time_ms.value_or(HUGE_VAL))
                           : cell({}),
         join(app::warnings(problem, standing.configuration), "; "),
         speedups ? speedups->mean : cell({}),
         speedups ? speedups->worst : cell({})});
  }
}

}  // namespace

void print_comparisons_csv(const std::vector<app::ComparedProblem>& problems) {
  std::cout << "kernel,precision,problem,device,label,time_ms,gflops,gb_per_s,ratio,verified,"
               "parameters,differing,"
               "with_winners,best_for_all,with_best_for_all,effects,measured_ms,warning,"
               "mean_speedup,worst_speedup\n";
  for (const auto& problem : problems) write_rows(problem);
}

void print_comparisons_json(const std::vector<app::ComparedProblem>& problems) {
  auto list = Json::array();
  for (const auto& problem : problems) list.push_back(to_json(problem));
  fmt::print("{}\n", dump(list, 2));
}

}  // namespace tuner::cli
