#include "tools/serve/pictures.hpp"

#include <algorithm>
#include <set>

#include "db/devices.hpp"
#include "db/result_index.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/app/curve.hpp"
#include "tools/app/listings.hpp"
#include "tools/app/suites/against.hpp"
#include "tools/app/winner_json.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"

namespace tuner::service {
namespace {

namespace bench = app::bench;

Json case_json(const std::string& name, const std::string& column, double time_ms) {
  const auto item = bench::Case::named(name);
  const auto work = bench::blas_work(item);
  const auto rate = [&](double amount) {
    return amount > 0 ? Json(amount / time_ms / 1e6) : Json();
  };
  return {{"function", item.function},   {"precision", app::precision_json(item.precision)},
          {"problem", item.arguments},   {"column", column},
          {"time_ms", time_ms},          {"gflops", rate(work.operations)},
          {"gb_per_s", rate(work.bytes)}};
}

}  // namespace

Json winners_json(const std::vector<db::Winner>& winners) {
  auto list = Json::array();
  for (const auto& winner : winners) list.push_back(app::winner_json(winner));
  return list;
}

Json workloads_json(const std::vector<db::StoredTable>& tables) {
  auto list = Json::array();
  for (const auto& stored : tables) {
    const auto& problem = stored.subject.problem;
    if (kernels::calls::is_spread(problem)) continue;
    db::Winner whole{stored.subject,         stored.id,       stored.started_at,
                     {.clock = Clock::host}, stored.verified, stored.has_failed};
    double baseline_ms = 0;
    for (const auto& call : stored.dispatch.calls) {
      whole.standing.time_ms += call.count * call.ms_under(call.set);
      baseline_ms += call.count * call.default_ms;
    }
    if (whole.is_timed()) whole.baseline_ms = baseline_ms;
    auto& entry = list.emplace_back(app::winner_json(whole));
    entry["title"] = app::title_of(stored.subject, stored.settings);
    entry["spread"] = app::curve_json(problem, stored.dispatch, std::nullopt);
    if (stored.is_imported) entry["imported_from"] = "another database";
  }
  return list;
}

Json history_json(const db::Database& database, const std::vector<db::StoredRun>& runs) {
  constexpr std::size_t most_entries = 2000;
  std::map<std::string, std::pair<double, double>> tuned;  // the winner's and the baseline's times
  for (const auto& winner : db::ResultIndex(database).run_winners(db::Samples::skip))
    tuned[winner.run_id] = {winner.standing.time_ms, winner.baseline_ms.value_or(0)};
  auto list = Json::array();
  for (const auto& run : runs) {
    const auto& [device, software, problem] = run.subject;
    const auto [time_ms, baseline_ms] = tuned.contains(run.id)
                                            ? tuned.at(run.id)
                                            : std::pair(value_or(run.settings, "time_ms", 0.0),
                                                        value_or(run.settings, "baseline_ms", 0.0));
    if (run.command == "import" || time_ms <= 0 || list.size() == most_entries) continue;
    list.push_back({{"run", run.id},
                    {"started_at", run.started_at},
                    {"command", run.command},
                    {"device_id", device.hardware_id()},
                    {"driver", device.driver},
                    {"kernel", problem.kernel},
                    {"title", app::title_of(run.subject)},
                    {"precision", app::precision_json(problem.precision)},
                    {"problem", problem.arguments},
                    {"time_ms", time_ms},
                    {"baseline_ms", baseline_ms > 0 ? Json(baseline_ms) : Json()}});
  }
  return list;
}

// One entry for each piece of hardware, with its latest driver.
Json devices_json(const db::Database& database, const std::vector<Device>& present) {
  auto list = Json::array();
  std::set<std::string> listed;
  const auto add = [&](const Device& device, bool is_local) {
    if (!listed.insert(device.hardware_id()).second) return;
    auto& entry = list.emplace_back(app::device_json(device));
    entry.update({{"host", device.host}, {"local", is_local}});
    if (!is_local) entry["index"] = nullptr;
  };
  for (const auto& device : present) add(db::with_label_and_peaks(database, device), true);
  auto stored = db::stored_devices(database);
  std::ranges::stable_sort(stored, {}, &Device::name);
  for (const auto& device : stored) add(device, false);
  return list;
}

Json suites_json(const db::Database& database, const std::vector<db::StoredRun>& runs) {
  struct Suite {
    const db::StoredRun* latest;
    bench::Timings timings;
  };
  std::map<std::pair<std::string, std::string>, Suite> suites;
  for (const auto& run : runs) {
    const auto& [device, software, problem] = run.subject;
    if (problem.kernel != bench::stored_name || !problem.arguments.contains("suite")) continue;
    const std::pair key(to_text(problem.arguments.at("suite")), device.hardware_id());
    suites.try_emplace(key, &run).first->second.timings.merge(
        bench::stored_timings(database, run.id));
  }
  auto list = Json::array();
  for (const auto& [key, suite] : suites) {
    auto cases = Json::array();
    for (const auto& [cell, timing] : suite.timings) {
      try {
        cases.push_back(case_json(cell.first, cell.second, timing.ms));
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a file can name it anything
      }
    }
    if (cases.empty()) continue;
    list.push_back({{"suite", key.first},
                    {"device", suite.latest->subject.device.name},
                    {"device_id", key.second},
                    {"started_at", suite.latest->started_at},
                    {"cases", cases}});
  }
  return list;
}

}  // namespace tuner::service
