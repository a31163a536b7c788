#include "tools/cli/print/spread_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/curve.hpp"
#include "tools/app/dispatch/substitutes.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

constexpr double widest_bar = 16;

std::string times(double speedup) { return fmt::format("{:.2f}×", speedup); }

std::string substitute_text(const app::Summary& summary) {
  const auto& table = *summary.under_run;
  return fmt::format("{}, with the native kernel at {} of {} calls",
                     speedups_text(summary.subject.problem, table, std::nullopt),
                     std::ranges::count(table.calls, std::ssize(table.sets) - 1, &Assignment::set),
                     table.calls.size());
}

void print_entries(const Problem& problem, const DispatchTable& table) {
  fmt::print("The table is {}:\n", speedups_text(problem, table, std::nullopt));
  Table rows;
  for (const auto& call : table.calls)
    rows.push_back({describe_shape(call.shape), to_text(table.set_at(call.set))});
  print_table(rows, "  ");
}

}  // namespace

std::string speedups_text(const Problem& problem, const DispatchTable& table,
                          std::optional<int> set) {
  const auto speedups = table.speedups(set);
  if (!speedups) return {};
  return fmt::format("{} on average and {} at worst ({})", times(speedups->mean),
                     times(speedups->worst), app::label_of(problem, speedups->worst_shape));
}

std::string sparkline(const app::Curve& curve) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t longest = 12;
  const auto& points = curve.points;
  if (points.size() < 2) return {};
  const auto [slowest, fastest] = std::ranges::minmax(points, {}, &app::CurvePoint::speed);
  std::vector<double> speeds(std::min(longest, points.size()));  // the best of each stretch
  for (std::size_t i = 0; i < points.size(); ++i) {
    auto& speed = speeds[i * speeds.size() / points.size()];
    speed = std::max(speed, points[i].speed);
  }
  std::string text;
  for (const double speed : speeds)
    text +=
        bars.at(static_cast<std::size_t>(std::lround((bars.size() - 1) * speed / fastest.speed)));
  return fmt::format("{} {:.4g} to {:.5g} {}", text, slowest.speed, fastest.speed, curve.unit);
}

void print_curve(const Problem& problem, const DispatchTable& single,
                 const DispatchTable* dispatch) {
  const auto curve = app::curve_of(problem, single, single.single());
  const auto by_rule =
      dispatch != nullptr ? app::curve_of(problem, *dispatch, std::nullopt) : curve;
  const std::string consumer =
      kernels::clblast_kernel_of(problem) == nullptr ? "table" : "under run";
  Table rows{{"", "default", "winner", "", dispatch != nullptr ? consumer : "", "", curve.unit}};
  double fastest = 0;
  for (const auto& point : by_rule.points) fastest = std::max(fastest, point.speed);
  for (const auto& point : curve.points) {
    const auto same = std::ranges::find(by_rule.points, point.label, &app::CurvePoint::label);
    const auto& other = same != by_rule.points.end() ? *same : point;
    const auto gain = [](const app::CurvePoint& it) {
      return it.default_ms > 0 ? times(it.default_ms / it.ms) : "";
    };
    std::string bar;
    for (auto i = std::lround(widest_bar * other.speed / fastest); i > 0; --i) bar += "█";
    rows.push_back(
        {point.label, point.default_ms > 0 ? format_ms(point.default_ms) : "fails",
         format_ms(point.ms), gain(point), dispatch != nullptr ? format_ms(other.ms) : "",
         dispatch != nullptr ? gain(other) : "", fmt::format("{:<7.5g} {}", other.speed, bar)});
  }
  print_table(rows, "  ");
}

void print_spread(const app::Summary& summary, const std::vector<app::Summary>& companions) {
  const auto& problem = summary.subject.problem;
  const auto& single = *summary.result.table;
  fmt::print("\n");
  for (const auto& other : companions) {
    const auto& best = other.result.best;
    fmt::print("Chosen with it, after {} of its own:\n  {}: {}\n",
               counted(other.result.tally.evaluated, "trial"), other.subject.problem.kernel,
               best.is_baseline ? "the default parameters" : to_text(best.configuration));
  }
  if (const auto& threshold = summary.threshold) {
    fmt::print("{} {} {}.\n\n", threshold->parameter,
               threshold->after == threshold->before
                   ? "stays at"
                   : fmt::format("moves from {} to", threshold->before),
               threshold->after);
  }
  print_curve(problem, single, summary.dispatch ? &*summary.dispatch : nullptr);
  if (!single.speedups()) return;
  fmt::print("\nOver these {} shapes, the winner is {}.\n", single.calls.size(),
             speedups_text(problem, single, single.single()));
  if (!summary.dispatch) return;
  if (kernels::spec::is_source(problem)) return print_entries(problem, *summary.dispatch);
  const bool is_clblasts = kernels::clblast_kernel_of(problem) != nullptr;
  fmt::print("{} table of {} is {}.\n", is_clblasts ? "Under 'tuner run', a" : "A",
             counted(std::ssize(summary.dispatch->sets), "set"),
             speedups_text(problem, *summary.dispatch, std::nullopt));
  if (summary.under_run) {
    fmt::print("Under 'tuner run', against untuned CLBlast: {}.\n", substitute_text(summary));
  } else if (app::can_substitute(problem)) {
    fmt::print("'tuner run' uses it once CLBlast has been timed too: tuner --kernel x{}\n",
               problem.kernel);
  }
}

void print_dispatch_lines(const std::vector<app::Summary>& summaries) {
  std::set<std::pair<std::string, Precision>> shown;
  for (const auto& summary : summaries) {
    const auto& problem = summary.subject.problem;
    if (summary.error || !summary.dispatch || !summary.dispatch->speedups() ||
        kernels::clblast_kernel_of(problem) == nullptr)
      continue;
    if (shown.empty())
      fmt::print("The mean and the worst are over a spread of sizes. Under 'tuner run':\n");
    const auto& family = kernels::calls::family_led_by(problem.kernel)->name;
    if (!shown.emplace(family, problem.precision).second) continue;
    const auto native = std::ranges::find_if(summaries, [&](const app::Summary& other) {
      return other.under_run && other.subject.problem.kernel == family &&
             other.subject.problem.precision == problem.precision;
    });
    fmt::print("  {} {}: {}\n", family, number(problem.precision),
               native != summaries.end() ? substitute_text(*native)
                                         : speedups_text(problem, *summary.dispatch, std::nullopt));
  }
}

}  // namespace tuner::cli
