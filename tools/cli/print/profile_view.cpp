#include "tools/cli/print/profile_view.hpp"

#include <fmt/core.h>

#include "tools/app/programs/local_sizes.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/print/summary.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

using preload::ActivityKind;

constexpr std::size_t most_printed_launches = 30;

double share_of(const app::Activity& launch, const app::Profile& profile) {
  const double all_ms = profile.total_ms(ActivityKind::launch);
  return all_ms > 0 ? launch.total_ms / all_ms : 0;
}

std::vector<std::string> launch_row(const app::Activity& launch, const app::Profile& profile) {
  return {printable(launch.name),     std::to_string(launch.count),
          format_ms(launch.total_ms), fmt::format("{:.1f}%", 100 * share_of(launch, profile)),
          launch.global_text(),       launch.local_text()};
}

Json extents_json(const preload::Extents& extents, std::size_t dimensions) {
  return std::vector(extents.begin(), extents.begin() + static_cast<std::ptrdiff_t>(dimensions));
}

Json launch_json(const app::Activity& launch, const app::Profile& profile) {
  const auto& [dimensions, global, offset, local] = launch.shape;
  return {{"name", launch.name},
          {"device", launch.device},
          {"launches", launch.count},
          {"total_ms", launch.total_ms},
          {"share", share_of(launch, profile)},
          {"global", extents_json(global, dimensions)},
          {"offset", extents_json(offset, dimensions)},
          {"local", local[0] == 0 ? Json() : extents_json(local, dimensions)}};
}

std::string totals_line(const app::Profile& profile) {
  return fmt::format("Kernels took {}, transfers {} and compiles {}, in a program of {}.",
                     format_ms(profile.total_ms(ActivityKind::launch)),
                     format_ms(profile.total_ms(ActivityKind::transfer)),
                     format_ms(profile.total_ms(ActivityKind::compile)),
                     format_ms(1000 * profile.wall_s));
}

std::string gain_line(const app::ProgramSummary& summary) {
  if (const auto& timing = summary.timing) {
    return fmt::format(
        "The whole program takes {} untuned and {} tuned (medians of {}): {:.2f}×{}.",
        format_ms(1000 * timing->untuned_s), format_ms(1000 * timing->tuned_s), timing->runs,
        timing->untuned_s / timing->tuned_s, timing->is_clear ? "" : ", which is within the noise");
  }
  if (summary.saved_s() == 0 && !summary.workload) return "The whole program gains nothing: 1.00×.";
  const double wall_s = summary.profile.wall_s;
  return fmt::format(
      "By the profile, the local sizes save {} of the whole program's {}: about {:.2f}×.{} "
      "--reruns N measures it.",
      format_ms(1000 * summary.saved_s()), format_ms(1000 * wall_s),
      wall_s / (wall_s - std::min(summary.saved_s(), 0.99 * wall_s)),
      summary.workload ? " CLBlast's gain comes on top." : "");
}

}  // namespace

void print_profile(const app::Profile& profile) {
  if (profile.activities.empty()) return;
  Table table{{"kernel", "launches", "time", "share", "global", "local"}};
  std::vector<std::string> notes;
  std::int64_t left_out = 0;
  for (const auto& each : profile.activities) {
    if (each.kind != ActivityKind::launch) continue;
    if (table.size() > most_printed_launches) {
      ++left_out;
      continue;
    }
    table.push_back(launch_row(each, profile));
    if (!each.capture.empty()) notes.push_back("Captured " + each.capture);
    if (!each.why_not_captured.empty())
      notes.push_back(fmt::format("Not captured: {} ({}), since {}.", each.name, each.global_text(),
                                  each.why_not_captured));
  }
  if (table.size() > 1) print_table(table, "", stderr);
  if (left_out > 0) fmt::print(stderr, "… and {} more; --json has all.\n", left_out);
  fmt::print(stderr, "{}\n", totals_line(profile));
  for (const auto& note : notes) fmt::print(stderr, "{}\n", printable(note));
}

Json profile_json(const app::Profile& profile) {
  Json out{{"wall_s", profile.wall_s},
           {"kernel_ms", profile.total_ms(ActivityKind::launch)},
           {"transfer_ms", profile.total_ms(ActivityKind::transfer)},
           {"compile_ms", profile.total_ms(ActivityKind::compile)},
           {"kernels", Json::array()},
           {"transfers", Json::array()},
           {"compiles", Json::array()}};
  for (const auto& each : profile.activities) {
    if (each.kind != ActivityKind::launch) {
      out[each.kind == ActivityKind::transfer ? "transfers" : "compiles"].push_back(
          {{"name", each.name}, {"calls", each.count}, {"total_ms", each.total_ms}});
      continue;
    }
    auto& entry = out["kernels"].emplace_back(launch_json(each, profile));
    if (!each.capture.empty()) entry["capture"] = each.capture;
    if (!each.why_not_captured.empty()) entry["not_captured"] = each.why_not_captured;
  }
  return out;
}

void print_program_summary(const app::ProgramSummary& summary, const std::string& run_command) {
  erase_progress_line();
  Table table{{"kernel", "launches", "time", "share", "global", "local", "tuned", "speed-up"}};
  std::vector<std::string> notes;
  for (const auto& launch : summary.launches) {
    const auto& activity = launch.activity;
    auto& row = table.emplace_back(launch_row(activity, summary.profile));
    if (launch.why_kept.empty()) {
      row.push_back(
          preload::extents_text(app::local_size_in(launch.summary->result.best.configuration),
                                activity.shape.dimensions));
      row.push_back(fmt::format("{:.2f}×", launch.speedup()));
    } else {
      row.insert(row.end(), {"kept", ""});
      notes.push_back(
          fmt::format("Kept {} ({}): {}", activity.name, activity.global_text(), launch.why_kept));
    }
  }
  fmt::print("\n");
  print_table(table);
  fmt::print("{}\n", totals_line(summary.profile));
  for (const auto& note : notes) {
    for (const auto& line : lines_of(note)) fmt::print("{}\n", printable(line));
  }
  if (summary.workload) print_workload_summary(*summary.workload, run_command);
  if (summary.workload_error)
    fmt::print("CLBlast's calls were not tuned: {}\n", *summary.workload_error);
  fmt::print("\n{}\n", gain_line(summary));
  if (summary.saved_s() > 0 && !summary.workload)
    fmt::print("To use the result: {}\n", run_command);
}

Json program_json(const app::ProgramSummary& summary) {
  Json out{{"profile", profile_json(summary.profile)},
           {"launches", Json::array()},
           {"workload", summary.workload ? workload_json(*summary.workload) : Json()},
           {"workload_error", or_null(summary.workload_error)},
           {"saved_s", summary.saved_s()},
           {"program", nullptr}};
  for (const auto& launch : summary.launches) {
    auto& entry = out["launches"].emplace_back(launch_json(launch.activity, summary.profile));
    entry.update({{"applied", launch.why_kept.empty()},
                  {"speedup", launch.speedup()},
                  {"why_kept", launch.why_kept.empty() ? Json() : Json(launch.why_kept)},
                  {"tuning", launch.summary ? summary_json(*launch.summary) : Json()}});
  }
  if (const auto& timing = summary.timing) {
    out["program"] = {{"runs", timing->runs},
                      {"untuned_s", timing->untuned_s},
                      {"tuned_s", timing->tuned_s},
                      {"speedup", timing->untuned_s / timing->tuned_s},
                      {"is_clear", timing->is_clear}};
  }
  return out;
}

}  // namespace tuner::cli
