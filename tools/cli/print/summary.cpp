#include "tools/cli/print/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/catalogue.hpp"
#include "tools/app/findings.hpp"
#include "tools/cli/print/objective_view.hpp"
#include "tools/cli/print/restriction_notes.hpp"
#include "tools/cli/print/spread_view.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

const char* stop_sentence(StopReason reason) {
  switch (reason) {
    case StopReason::evaluations:
      return "The search ended at the number of evaluations asked for.";
    case StopReason::exhausted:
      return "The search reached the end of the space.";
    case StopReason::converged:
      return "The search stopped early, since more is unlikely to pay; --no-early-stop goes on.";
    default:
      return "The search used up its budget; the same command goes on from here.";
  }
}

bool is_clblasts(const app::Summary& summary) {
  return kernels::clblast_kernel_of(summary.subject.problem) != nullptr;
}

std::string library_line(const db::Subject& subject) {
  return subject.software.path.empty() ? "" : "with " + subject.software.path + "\n";
}

std::string precision_text(const Problem& problem) {
  return problem.precision == Precision::unstated ? "" : std::to_string(number(problem.precision));
}

// A list has one size for each of CLBlast's kernels, and any number for a native one.
std::string label_of(const app::Summary& summary) {
  const auto& problem = summary.subject.problem;
  return problem.kernel + (is_clblasts(summary) || (summary.dispatch && !problem.user_kernel)
                               ? ""
                               : " " + describe_shape(problem.arguments));
}

void print_comparison(const app::Summary& summary) {
  const auto& best = summary.result.best;
  const auto& baseline = summary.result.baseline;
  Table table{{"", "current", "best"}};
  const auto add = [&](const std::string& name, const auto& cell) {
    table.push_back({name, baseline ? cell(*baseline) : "failed", cell(best)});
  };
  add("time", [](const Standing& s) { return format_ms(s.time_ms); });
  const auto& problem = summary.subject.problem;
  if (const auto unit = app::rates(problem, 1).unit(); !unit.empty()) {
    add(unit, [&](const Standing& s) { return app::rates(problem, s.time_ms).figure(); });
  }
  if (!app::is_sweep(problem))
    add("spread", [](const Standing& s) { return fmt::format("±{:.1f}%", 100 * s.spread); });
  std::ranges::copy(metric_rows(summary.result), std::back_inserter(table));
  for (const auto& [name, value] : best.configuration) {
    const auto& current = summary.current.at(name);
    table.push_back({name, to_text(current), to_text(value) + (value == current ? "" : " *")});
  }
  print_table(table, "  ");
}

void print_checks(const app::Summary& summary) {
  fmt::print("{}\nThe winner's largest errors, with {}:\n", summary.reference_account,
             summary.checked_sizes);
  Table table;
  for (const auto& [inputs, largest] : summary.largest_errors)
    table.push_back({"on " + inputs, fmt::format("{:.3g}", largest)});
  print_table(table, "  ");
  for (const auto& warning : summary.check_warnings) fmt::print("Warning: {}\n", warning);
}

void print_verdict(const app::Summary& summary) {
  const auto& result = summary.result;
  if (const auto& failure = result.baseline_failure) {
    fmt::print("The {}current parameters FAIL ({}): {}\n", is_clblasts(summary) ? "library's " : "",
               to_text(failure->status), failure->cause);
    fmt::print("The best set is verified.\n");
  } else if (result.best.is_baseline) {
    fmt::print("{}\n", why_baseline_stays(result.tally, result.shortfall));
  } else if (result.baseline) {
    fmt::print("Speed-up{}: {:.2f}×, verified.\n", result.table ? " at this size" : "",
               result.baseline->time_ms / result.best.time_ms);
    if (const auto gain = gain_sentence(summary); !gain.empty()) fmt::print("{}\n", gain);
  }
  if (const auto limit = app::share_of_limit(summary.winner()))
    fmt::print("The best set reaches {}.\n", limit->text());
  if (!result.ties.empty()) {
    fmt::print("It is a tie with {} other set{}, within the noise of the final.\n",
               result.ties.size(), result.ties.size() == 1 ? "" : "s");
  }
  if (summary.ranks_whole_calls) {
    fmt::print(
        "These are whole calls, on the host's clock{}.\n",
        app::is_sweep(summary.subject.problem) ? ", as a geometric mean over the sizes below" : "");
  } else if (result.best.clock == Clock::host) {
    fmt::print("The device's events were implausible, so these times are from the host's clock.\n");
  }
  if (!summary.reference.empty()) print_checks(summary);
  for (const auto& [parameter, values, right_values] : summary.suspects) {
    std::vector<std::string> texts;
    for (const auto& value : values) texts.push_back(to_text(value));
    fmt::print("Wrong results follow {0}: every trial with {0} = {1} is wrong.\n", parameter,
               join(texts, " or "));
  }
  if (!summary.remark.empty()) fmt::print("{}\n", summary.remark);
  for (const auto& fault : app::warnings(summary.subject.problem, result.best.configuration))
    fmt::print("Warning: {}.\n", fault);
  for (const auto& trial : result.rejected) {
    fmt::print("Rejected finalist: {}\n  {}: {}\n", to_text(trial.configuration),
               to_text(trial.status), trial.cause);
  }
}

void print_tally(const app::Summary& summary) {
  const auto& tally = summary.result.tally;
  fmt::print("{} ({} failed) and {}, in {:.1f} s on {}, seed {}.\n",
             counted(tally.evaluated, "new trial"), tally.failed(),
             counted(tally.reused, "stored one"), summary.wall_s,
             counted(summary.workers, "worker"), summary.seed);
  if (summary.surveyed > 0)
    fmt::print("Before that, {} of the stock tuner were timed.\n",
               counted(summary.surveyed, "set"));
  Table table;
  for (const auto& [status, count] : tally.statuses) {
    const std::string remark = status == Status::cut_short ? "right, but plainly slow" : "";
    const auto lines =
        lines_of(is_failure(status) ? "such as: " + tally.first_causes.at(status) : remark);
    table.push_back({std::string(to_text(status)), std::to_string(count), lines.front()});
    for (const auto& line : std::span(lines).subspan(1)) table.push_back({"", "", line});
  }
  print_table(table, "  ");
  fmt::print("{}\n", stop_sentence(summary.result.stop_reason));
}

std::vector<std::string> path_row(const PathTiming& timing) {
  const auto& [shape, direct, indirect, scratch_bytes, failure] = timing;
  const auto text = [&](const char* name) { return to_text(timing.shape.at(name)); };
  std::string change = failure;
  if (direct && indirect) {
    change = *indirect > *direct ? fmt::format("{:.2f}× slower", *indirect / *direct)
                                 : fmt::format("{:.2f}× faster", *direct / *indirect);
  }
  return {fmt::format("{}×{}×{} {} {}{}", text("m"), text("n"), text("k"), text("layout"),
                      text("trans_a"), text("trans_b")),
          direct ? format_ms(*direct) : "not timed", indirect ? format_ms(*indirect) : "not timed",
          change, scratch_bytes > 0 ? format_bytes(static_cast<double>(scratch_bytes)) : ""};
}

void print_paths(const std::vector<PathTiming>& timings) {
  Table table{{"whole calls", "direct", "tuned", "", "padding"}};
  for (const auto& timing : timings) table.push_back(path_row(timing));
  print_table(table, "  ");
  const auto is_skipped = [](const PathTiming& timing) {
    return !timing.indirect_ms && timing.failure.empty();
  };
  if (std::ranges::any_of(timings, is_skipped))
    fmt::print("A larger budget would time all of these.\n");
}

void print_sweep(const Threshold& threshold, bool with_ladder) {
  if (with_ladder) print_paths(threshold.ladder);
  if (threshold.moved_shapes.empty()) return;
  fmt::print(
      "{} moves from {} to {}. Other shapes change path with it; check the ones that\nlose against "
      "your program:\n",
      threshold.parameter, threshold.before, threshold.after);
  print_paths(threshold.moved_shapes);
}

void print_threshold(const Threshold& threshold) {
  if (threshold.after != threshold.before) {
    fmt::print(
        "{} moves from {} to {}, so that this size uses the tuned kernel.\n"
        "Other shapes change path with it; check the ones that lose against your program:\n",
        threshold.parameter, threshold.before, threshold.after);
  } else if (threshold.winner_is_used) {
    fmt::print("{} stays at {}: this size already uses the tuned kernel.\n", threshold.parameter,
               threshold.before);
  } else {
    fmt::print(
        "{} stays at {}: the tuned kernel is not clearly faster than the direct one here,\n"
        "so the result will not be used at this size.\n",
        threshold.parameter, threshold.before);
  }
  auto timings = threshold.moved_shapes;
  timings.insert(timings.begin(), threshold.tuned_size);
  print_paths(timings);
  if (std::ranges::any_of(timings, [](const PathTiming& each) { return each.scratch_bytes > 0; }))
    fmt::print("These times include allocating the padding, which 'tuner run' does only once.\n");
}

std::vector<std::string> overview_row(const app::Summary& summary) {
  const auto& problem = summary.subject.problem;
  std::vector<std::string> row{label_of(summary), precision_text(problem)};
  if (summary.error) {
    row.emplace_back("FAILED");
    return row;
  }
  const auto& [best, baseline] = std::tie(summary.result.best, summary.result.baseline);
  const auto& table = summary.result.table;
  const auto spread = table ? table->speedups(table->single()) : std::nullopt;
  const auto limit = app::share_of_limit(summary.winner());
  row.insert(row.end(), {baseline ? fmt::format("{:.2f}×", baseline->time_ms / best.time_ms) : "",
                         spread ? fmt::format("{:.2f}×", spread->mean) : "",
                         spread ? fmt::format("{:.2f}×", spread->worst) : "",
                         baseline ? format_ms(baseline->time_ms) : "fails", format_ms(best.time_ms),
                         app::rates(problem, best.time_ms).text(),
                         limit ? fmt::format("{:.0f}%", 100 * limit->share) : "",
                         std::to_string(summary.result.tally.evaluated),
                         fmt::format("{:.0f} s", summary.wall_s),
                         std::string(to_text(summary.result.stop_reason))});
  return row;
}

// What a row of the table does not show.
void print_footnotes(const app::Summary& summary) {
  const auto& problem = summary.subject.problem;
  const auto note = [&](const std::string& text) {
    fmt::print("{}: {}\n", trimmed(label_of(summary) + " " + precision_text(problem)), text);
  };
  if (summary.lacked_time)
    return note(
        "the budget ran out before its turn; tune it on its own, or give a larger --budget");
  if (summary.error) return note(*summary.error);
  if (!summary.remark.empty()) note(summary.remark);
  if (const auto gain = gain_sentence(summary); !gain.empty()) note(gain);
  if (const auto& result = summary.result;
      result.best.is_baseline && (summary.has_failed() || !result.tally.failures().empty()))
    note(why_baseline_stays(result.tally, result.shortfall));
  if (const auto& failure = summary.result.baseline_failure)
    note(fmt::format("the {}current parameters FAIL: {}", is_clblasts(summary) ? "library's " : "",
                     failure->cause));
  if (summary.result.best.clock == Clock::host && !summary.ranks_whole_calls)
    note("the device's events were implausible, so its times are from the host's clock");
  for (const auto& fault : app::warnings(problem, summary.result.best.configuration)) note(fault);
  for (const auto& trial : summary.result.rejected) note("a finalist was rejected: " + trial.cause);
}

void print_closing(const app::Summary& first, const std::vector<std::string>& exported, bool pays,
                   const std::string& export_command) {
  if (!is_clblasts(first) && exported.empty()) {
    fmt::print("\nTo write the {} for your build:\n  {}\n",
               first.reference.empty() ? "source and its launches" : "definitions and launch sizes",
               export_command);
  } else if (!is_clblasts(first)) {
    fmt::print("\nWritten for your build: {}\n", join(exported, "\n  "));
  } else if (!criterion_of(first.subject.problem).empty()) {
    fmt::print(
        "\n'tuner run' and CLBlast's files take only winners for time. To see this one again:\n  "
        "{}\n",
        export_command);
  } else if (exported.empty()) {
    if (pays) fmt::print("\nTo use the result in a program:\n  tuner run -- ./my_program\n");
    fmt::print("\n{}, write CLBlast's files:\n  {}\n",
               pays ? "To pass it on" : "Nothing is gained. To keep the result all the same",
               export_command);
  } else {
    fmt::print("\nWritten for CLBlast:\n  {}\n", join(exported, "\n  "));
  }
}

}  // namespace

std::string why_baseline_stays(const Tally& tally, const std::string& shortfall) {
  if (!shortfall.empty())
    return "The search fell short, so the current parameters stay: " + shortfall + ".";
  if (const auto failures = tally.failures(); !failures.empty())
    return "The current parameters stay: " + failures + ", and no other beat them.";
  if (tally.evaluated + tally.reused == 0)
    return "The current parameters stay: there was no new candidate to try.";
  return "No improvement: no candidate beat the current parameters, so they stay.";
}

void print_summary(const app::Summary& summary, const std::vector<app::Summary>& companions,
                   const std::string& export_command) {
  fmt::print("\n{} on {}\n{}\n", to_text(summary.subject.problem), summary.subject.device.name,
             library_line(summary.subject));
  print_comparison(summary);
  fmt::print("\n");
  print_verdict(summary);
  print_energy_front(summary.result);
  fmt::print("\n");
  const auto& threshold = summary.threshold;
  if (app::is_sweep(summary.subject.problem)) {
    print_sweep(threshold.value(), true);
  } else {
    print_tally(summary);
    if (summary.result.table && summary.result.table->calls.size() > 1) {
      print_spread(summary, companions);
    } else if (threshold) {
      fmt::print("\n");
      print_threshold(*threshold);
    }
  }
  if (const auto notes = restriction_notes(summary); !notes.empty())
    fmt::print("\n{}\n", join(notes, "\n"));
  if (summary.has_failed()) return;
  const bool pays = is_worth_applying(summary.result.best, threshold) ||
                    (summary.dispatch && !summary.dispatch->sets.empty());
  print_closing(summary, summary.exported, pays, export_command);
}

void print_overview(const std::vector<app::Summary>& summaries, double wall_s,
                    const std::string& export_command) {
  const auto& subject = summaries.front().subject;
  fmt::print("\n{}\n{}\n", subject.device.name, library_line(subject));
  Table table{{"kernel", "precision", "speed-up", "mean", "worst", "current", "best", "",
               "of limit", "trials", "took", "stopped"}};
  std::vector<double> logs;
  std::vector<std::string> exported;
  for (const auto& summary : summaries) {
    table.push_back(overview_row(summary));
    const auto& result = summary.result;
    if (result.baseline) logs.push_back(std::log(result.baseline->time_ms / result.best.time_ms));
    for (const auto& path : summary.exported) {
      if (std::ranges::find(exported, path) == exported.end()) exported.push_back(path);
    }
  }
  print_table(table, "  ");
  fmt::print("\n");
  if (!logs.empty()) {
    fmt::print(
        "The geometric mean of the speed-ups is {:.2f}×, after {:.0f} s. Every winner is "
        "verified.\n",
        std::exp(std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size())),
        wall_s);
  }
  print_dispatch_lines(summaries);
  for (const auto& summary : summaries) print_footnotes(summary);
  for (const auto& summary : summaries) {
    if (!summary.threshold || summary.result.table) continue;
    fmt::print("\nIn precision {}: ", number(summary.subject.problem.precision));
    if (!app::is_sweep(summary.subject.problem)) {
      print_threshold(*summary.threshold);
    } else if (summary.threshold->moved_shapes.empty()) {
      fmt::print("{} is {}.\n", summary.threshold->parameter, summary.threshold->after);
    } else {
      print_sweep(*summary.threshold, false);
    }
  }
  for (const auto& summary : summaries) {
    if (const auto notes = restriction_notes(summary); !notes.empty())
      fmt::print("\n{} {}: {}\n", label_of(summary), precision_text(summary.subject.problem),
                 join(notes, "\n"));
  }
  if (std::ranges::any_of(summaries, [](const app::Summary& summary) { return !summary.error; }))
    print_closing(summaries.front(), exported, true, export_command);
}

}  // namespace tuner::cli
