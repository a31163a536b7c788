#include "tools/app/upkeep/runs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/spec/sizes.hpp"
#include "tools/app/winner_json.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {

void put_own_runs_first(std::vector<db::StoredRun>& runs) {
  const auto theirs = std::ranges::stable_partition(
      runs, [](const db::StoredRun& run) { return !run.is_imported; });
  std::ranges::stable_partition(theirs,
                                [](const db::StoredRun& run) { return run.command != "import"; });
}

const db::StoredRun& run_named(const std::vector<db::StoredRun>& runs, const std::string& word) {
  constexpr std::size_t shortest = 4;
  if (const auto whole = std::ranges::find(runs, word, &db::StoredRun::id); whole != runs.end())
    return *whole;
  if (word.size() < shortest)
    throw InputError(fmt::format(
        "give at least the first {} characters of a run's id; 'tuner runs' lists them", shortest));
  const auto has_start = [start = lower_case(word)](const db::StoredRun& run) {
    return run.id.starts_with(start);
  };
  const auto count = std::ranges::count_if(runs, has_start);
  if (count == 1) return *std::ranges::find_if(runs, has_start);
  throw InputError(count == 0
                       ? fmt::format("there is no run '{}'; 'tuner runs' lists them", word)
                       : fmt::format("{} runs begin with '{}'; give more of the id", count, word));
}

std::string describe_problem(const db::StoredRun& run) {
  auto problem = run.subject.problem;
  if (problem.kernel == kernels::calls::problem_name) problem.arguments.clear();
  problem.arguments.erase(kernels::spec::identity_argument);
  problem.kernel = title_of(run.subject, run.settings);
  return to_text(problem);
}

Json run_json(const db::Database& database, const db::StoredRun& run) {
  const auto& [device, software, problem] = run.subject;
  const auto size = db::run_size(database, run.id);
  return {{"id", run.id},
          {"started_at", run.started_at},
          {"command", run.command},
          {"imported", run.is_imported},
          {"imported_from", run.is_imported ? Json(run.source) : Json()},
          {"device", device.name},
          {"architecture", device.architecture()},
          {"device_id", device.hardware_id()},
          {"device_label", device.label},
          {"host", device.host},
          {"driver", device.driver},
          {"kernel", problem.kernel},
          {"title", title_of(run.subject, run.settings)},
          {"precision", precision_json(problem.precision)},
          {"problem", problem.arguments},
          {"trials", size.trials},
          {"rows", size.rows}};
}

Json trial_json(const db::Row& row) {
  return {{"run", row.text("run_id")},
          {"sequence", row.integer("sequence")},
          {"purpose", row.text("purpose")},
          {"parameters", Json::parse(row.text("configuration"))},
          {"status", row.text("status")},
          {"cause", row.text("cause")},
          {"time_ms", row.is_null("time_ms") ? Json() : Json(row.real("time_ms"))},
          {"at_s", row.real("at_s")}};
}

}  // namespace tuner::app
