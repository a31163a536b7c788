#include "tools/serve/pictures.hpp"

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

Json run_json(const db::Database& database, const db::StoredRun& run) {
  const auto& [device, software, problem] = run.subject;
  const auto size = db::run_size(database, run.id);
  return {{"id", run.id},
          {"started_at", run.started_at},
          {"command", run.command},
          {"imported", run.is_imported},
          {"device", device.name},
          {"architecture", device.architecture()},
          {"device_id", device.hardware_id()},
          {"kernel", problem.kernel},
          {"precision", app::precision_json(problem.precision)},
          {"problem", problem.arguments},
          {"trials", size.trials},
          {"rows", size.rows}};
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
