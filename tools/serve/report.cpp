#include "tools/serve/report.hpp"

#include "tools/app/suites/against.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/serve/page.hpp"
#include "tools/serve/pictures.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"

namespace tuner::service {
namespace {

// Each takes up to 100 kB.
constexpr std::size_t most_reported_runs = 100;

Json answers(const db::Database& database, const app::Selection& selection) {
  auto winners = app::select(db::winners(database, "", db::any_criterion), selection);
  app::order_by_merit(winners);
  auto runs = app::select(db::stored_runs(database), selection);
  app::put_own_runs_first(runs);
  if (runs.empty())
    log::info("Note: {} holds no such results, so the page is empty.", database.path().string());
  Json all{{"/winners", winners_json(winners)},
           {"/suites", suites_json(database, runs)},
           {"/workloads", workloads_json(app::select(db::dispatch_tables(database), selection))},
           {"/history", history_json(database, runs)},
           {"/devices", devices_json(database, {})}};
  std::set<std::string> shown;
  for (const auto& run : runs) shown.insert(run.subject.device.hardware_id());
  std::erase_if(all["/devices"].get_ref<Json::array_t&>(),
                [&](const Json& device) { return !shown.contains(device.at("id")); });
  auto listed = Json::array();
  std::size_t total = 0;
  for (const auto& run : runs) {
    if (run.command == "verify" || run.command == app::bench::stored_name ||
        run.settings.contains(db::untimed_set_setting) || ++total > most_reported_runs)
      continue;
    listed.push_back(app::run_json(database, run));
    all["/runs/" + run.id] = run_picture(database, run);
  }
  if (total > most_reported_runs)
    log::info("Note: the latest {} of {} runs are drawn; --kernel and --device choose others.",
              most_reported_runs, total);
  all["/runs"] = {{"runs", listed}, {"total", total}};
  return all;
}

}  // namespace

std::string report_page(const app::Context& context, const app::Selection& selection) {
  const db::Database database(context.database, db::Access::read);
  std::string html;
  database.snapshot([&] { html = page(answers(database, selection)); });
  return html;
}

}  // namespace tuner::service
