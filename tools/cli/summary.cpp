#include "tools/cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/table.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

struct StopText {
  const char* name;
  const char* sentence;
};

StopText describe(StopReason reason) {
  switch (reason) {
    case StopReason::evaluations:
      return {"evaluations", "The search ended at the number of evaluations asked for."};
    case StopReason::exhausted:
      return {"exhausted", "The search reached the end of the space."};
    case StopReason::converged:
      return {"converged",
              "The search stopped early, since more is unlikely to pay; --no-early-stop goes on."};
    default:
      return {"budget", "The search used up its budget; the same command goes on from here."};
  }
}

double gflops(const Summary& summary, const Standing& standing) {
  return summary.operations / standing.time_ms / 1e6;
}

void print_comparison(const Summary& summary) {
  const auto& best = summary.result.best;
  const auto& baseline = summary.result.baseline;
  Table table{{"", "current", "best"}};
  const auto add = [&](const char* name, const auto& cell) {
    table.push_back({name, baseline ? cell(*baseline) : "failed", cell(best)});
  };
  add("time", [](const Standing& s) { return format_ms(s.time_ms); });
  add("GFLOPS", [&](const Standing& s) {
    return fmt::format("{:.{}f}", gflops(summary, s), gflops(summary, s) < 1 ? 4 : 1);
  });
  add("spread", [](const Standing& s) { return fmt::format("±{:.1f}%", 100 * s.spread); });
  for (const auto& [name, value] : best.configuration) {
    const auto& current = summary.current.at(name);
    table.push_back({name, to_text(current), to_text(value) + (value == current ? "" : " *")});
  }
  print_table(table, "  ");
}

void print_verdict(const TuningResult& result) {
  if (const auto& failure = result.baseline_failure) {
    fmt::print("The library's current parameters FAIL ({}): {}\n", to_text(failure->status),
               failure->cause);
    fmt::print("The best set is verified.\n");
  } else if (result.best.is_baseline) {
    fmt::print("No improvement: no candidate beat the current parameters, so they stay.\n");
  } else if (result.baseline) {
    fmt::print("Speed-up: {:.2f}×, verified.\n", result.baseline->time_ms / result.best.time_ms);
  }
  if (!result.ties.empty()) {
    fmt::print("It is a tie with {} other set{}, within the noise of the final.\n",
               result.ties.size(), result.ties.size() == 1 ? "" : "s");
  }
  if (result.best.clock == Clock::host) {
    fmt::print("The device's events were implausible, so these times are from the host's clock.\n");
  }
  for (const auto& trial : result.rejected) {
    fmt::print("Rejected finalist: {}\n  {}: {}\n", to_text(trial.configuration),
               to_text(trial.status), trial.cause);
  }
}

void print_tally(const Summary& summary) {
  const auto& tally = summary.result.tally;
  fmt::print("{} new trials ({} failed) and {} stored ones, in {:.1f} s on {} worker{}, seed {}.\n",
             tally.evaluated, tally.failed(), tally.reused, summary.wall_s, summary.workers,
             summary.workers == 1 ? "" : "s", summary.seed);
  Table table;
  for (const auto& [status, count] : tally.statuses) {
    std::string remark = status == Status::cut_short ? "right, but plainly slow" : "";
    if (is_failure(status)) remark = "such as: " + tally.first_causes.at(status);
    table.push_back({std::string(to_text(status)), std::to_string(count), remark});
  }
  print_table(table, "  ");
  fmt::print("{}\n", describe(summary.result.stop_reason).sentence);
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
  Table table{{"whole calls", "direct", "tuned", "", "padding"}, path_row(threshold.tuned_size)};
  for (const auto& timing : threshold.moved_shapes) table.push_back(path_row(timing));
  print_table(table, "  ");
  const auto is_skipped = [](const PathTiming& timing) {
    return !timing.indirect_ms && timing.failure.empty();
  };
  if (std::ranges::any_of(threshold.moved_shapes, is_skipped))
    fmt::print("A larger budget would time all of these.\n");
}

Json to_json(const Summary& summary, const Standing& standing) {
  return {{"parameters", standing.configuration},
          {"time_ms", standing.time_ms},
          {"gflops", gflops(summary, standing)},
          {"spread", standing.spread}};
}

Json to_json(const Trial& failure) {
  return {{"parameters", failure.configuration},
          {"time_ms", nullptr},
          {"status", to_text(failure.status)},
          {"cause", failure.cause}};
}

}  // namespace

void print_summary(const Summary& summary) {
  fmt::print("\n{} on {}\nwith {}\n\n", to_text(summary.subject.problem),
             summary.subject.device.name, summary.subject.software.path);
  print_comparison(summary);
  fmt::print("\n");
  print_verdict(summary.result);
  fmt::print("\n");
  print_tally(summary);
  if (summary.threshold) {
    fmt::print("\n");
    print_threshold(*summary.threshold);
  }
  if (summary.exported.empty()) {
    const bool pays = is_worth_applying(summary.result.best, summary.threshold);
    fmt::print("\n{}, write CLBlast's files:\n  {}\n",
               pays ? "To put the result to use"
                    : "This size gains nothing. To keep the result all the same",
               summary.export_command);
  } else {
    fmt::print("\nWritten for CLBlast:\n  {}\n", join(summary.exported, "\n  "));
  }
}

void print_summary_json(const Summary& summary) {
  const auto& result = summary.result;
  const auto& tally = result.tally;
  Json out{{"kernel", summary.subject.problem.kernel},
           {"precision", number(summary.subject.problem.precision)},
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
           {"stopped", describe(result.stop_reason).name},
           {"wall_s", summary.wall_s},
           {"profile",
            {{"search_ended_s", result.search_ended_s},
             {"build_s", tally.build_s},
             {"device_s", tally.device_s},
             {"starved_s", tally.starved_s}}},
           {"clock", result.best.clock == Clock::host ? "host" : "device"},
           {"best", to_json(summary, result.best)},
           {"speedup", nullptr},
           {"ties", Json::array()},
           {"rejected", Json::array()},
           {"threshold", summary.threshold ? Json(*summary.threshold) : Json()},
           {"files", summary.exported}};
  if (result.baseline_failure) {
    out["baseline"] = to_json(*result.baseline_failure);
  } else if (result.baseline) {
    out["baseline"] = to_json(summary, *result.baseline);
    out["speedup"] = result.baseline->time_ms / result.best.time_ms;
  }
  for (const auto& [status, count] : tally.statuses) out["statuses"][to_text(status)] = count;
  for (const auto& tie : result.ties) out["ties"].push_back(to_json(summary, tie));
  for (const auto& trial : result.rejected) out["rejected"].push_back(to_json(trial));
  fmt::print("{}\n", dump(out, 2));
}

}  // namespace tuner::cli
