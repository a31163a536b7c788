#include "tools/app/upkeep/removal.hpp"

#include <algorithm>

#include "db/devices.hpp"
#include "db/removal.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

db::RunIds ids_of(const std::vector<db::StoredRun>& runs) {
  db::RunIds ids;
  for (const auto& run : runs) ids.insert(run.id);
  return ids;
}

// A filter for reading lets pass what it does not apply to, and takes a word for any part of a
// name.
void keep_exact_matches(std::vector<db::StoredRun>& runs, const Selection& selection,
                        const db::Database& database) {
  std::set<std::string> hardware;
  for (const auto& device :
       named_among(db::stored_devices(database), selection.device_name.value_or("")))
    hardware.insert(device.hardware_id());
  const auto& precisions = selection.problem.precisions;
  std::erase_if(runs, [&](const db::StoredRun& run) {
    const auto& problem = run.subject.problem;
    return (selection.device_name && !hardware.contains(run.subject.device.hardware_id())) ||
           (!precisions.empty() && std::ranges::count(precisions, problem.precision) == 0) ||
           std::ranges::none_of(selection.problem.given_shapes(), [&](const Shape& sizes) {
             return std::ranges::includes(problem.arguments, sizes);
           });
  });
}

// A family's dispatch table holds its kernels' results over the spread too.
void add_dispatch_tables(std::vector<db::StoredRun>& chosen, const std::vector<db::StoredRun>& all,
                         const db::Database& database) {
  const auto ids = ids_of(chosen);
  std::set<std::tuple<Value, Precision, std::string>> families;
  for (const auto& run : chosen) {
    const auto& [device, software, problem] = run.subject;
    const auto* family = kernels::calls::family_led_by(problem.kernel);
    if (family != nullptr && db::has_dispatch_table(database, run.id))
      families.emplace(family->name, problem.precision, device.hardware_id());
  }
  for (const auto& run : all) {
    const auto& [device, software, problem] = run.subject;
    if (kernels::calls::is_spread(problem) && !ids.contains(run.id) &&
        problem.arguments.contains("family") &&
        families.contains(
            {problem.arguments.at("family"), problem.precision, device.hardware_id()}))
      chosen.push_back(run);
  }
}

}  // namespace

Removal plan_removal(const db::Database& database, const RemovalRequest& request) {
  const auto& [named, selection, source] = request;
  if (named.empty() && !selection.problem.kernel && !selection.device_name && !selection.device &&
      !source)
    throw InputError(
        "name a run, a device, a kernel or a source to remove; 'tuner runs' lists them");
  for (const auto& text : {selection.device_name, source}) {
    if (text && trimmed(*text).empty()) throw InputError("an empty name would match everything");
  }
  Removal removal;
  auto& runs = removal.runs;
  database.snapshot([&] {
    const auto all = db::stored_runs(database);
    db::RunIds ids;
    for (const auto& word : named) ids.insert(run_named(all, word).id);
    std::ranges::copy_if(all, std::back_inserter(runs), [&](const db::StoredRun& run) {
      return (ids.empty() || ids.contains(run.id)) &&
             (!request.source || run.source.find(*request.source) != std::string::npos);
    });
    const auto candidates = runs;
    runs = select(std::move(runs), request.selection);
    keep_exact_matches(runs, request.selection, database);
    if (request.selection.problem.kernel) add_dispatch_tables(runs, candidates, database);
    if (runs.empty()) throw InputError(database.path().string() + " holds no such run");
    put_own_runs_first(runs);
    const auto withdrawn = db::runs_withdrawn_by(database, ids_of(runs));
    std::ranges::copy_if(all, std::back_inserter(runs),
                         [&](const db::StoredRun& run) { return withdrawn.contains(run.id); });
    removal.withdrawn = withdrawn.size();
    for (const auto& run : runs) removal.trials += db::run_size(database, run.id).trials;
  });
  return removal;
}

void remove(db::Database& database, const Removal& removal) {
  database.transaction([&] { db::remove_runs(database, ids_of(removal.runs)); });
}

Json removal_json(const Removal& removal, bool is_done) {
  auto runs = Json::array();
  for (const auto& run : removal.runs) {
    runs.push_back({{"id", run.id},
                    {"started_at", run.started_at},
                    {"command", run.command},
                    {"device", full_name(run.subject.device)},
                    {"problem", describe_problem(run)},
                    {"withdrawn", runs.size() + removal.withdrawn >= removal.runs.size()}});
  }
  return {{"removed", is_done}, {"runs", runs}, {"trials", removal.trials}};
}

}  // namespace tuner::app
