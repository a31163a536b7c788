// The routes that read results, and answer from within the server.
#include <algorithm>
#include <set>

#include "tools/app/listings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/app/values.hpp"
#include "tools/serve/filter.hpp"
#include "tools/serve/pictures.hpp"
#include "tools/serve/routes.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::service {
namespace {

std::int64_t page_size(Query& query) {
  return app::parse_integer("limit", query.take("limit").value_or("100"), 1, limits::page);
}

Reply devices(Call& call) {
  call.query.finish();
  return json_reply(devices_json(call.service.read(), call.service.present));
}

Reply kernels(Call& call) {
  call.query.finish();
  return json_reply(app::kernels_json());
}

Reply best(Call& call) {
  return call.service.winners.get()->look_up(call.query, call.service.present);
}

Reply winners(Call& call) {
  const Filter filter(call.query, call.service.present);
  call.query.finish();
  return json_reply(
      winners_json(app::select(call.service.winners.get()->winners(), filter.selection)));
}

Reply workloads(Call& call) {
  const Filter filter(call.query, call.service.present);
  call.query.finish();
  return json_reply(
      workloads_json(app::select(db::dispatch_tables(call.service.read()), filter.selection)));
}

Reply untimed(Call& call) {
  const Filter filter(call.query, call.service.present);
  call.query.finish();
  return json_reply(
      winners_json(app::select(db::untimed_sets(call.service.read()), filter.selection)));
}

Reply history(Call& call) {
  const Filter filter(call.query, call.service.present);
  call.query.finish();
  const auto database = call.service.read();
  return json_reply(
      history_json(database, app::select(db::stored_runs(database), filter.selection)));
}

Reply runs(Call& call) {
  const Filter filter(call.query, call.service.present);
  const auto limit = page_size(call.query);
  const auto after = call.query.take("after");
  const auto order = call.query.take("order").value_or("latest");
  if (order != "latest" && order != "own") throw InputError("order must be latest or own");
  call.query.finish();
  const auto database = call.service.read();
  auto all = app::select(db::stored_runs(database), filter.selection);
  if (order == "own") app::put_own_runs_first(all);
  auto run = after ? std::ranges::find(all, *after, &db::StoredRun::id) : all.begin();
  if (after && run++ == all.end()) throw InputError("after must be the last page's 'next'");
  Json page{{"runs", Json::array()}, {"next", nullptr}, {"total", all.size()}};
  for (; run != all.end() && std::ssize(page["runs"]) < limit; ++run)
    page["runs"].push_back(app::run_json(database, *run));
  if (run != all.end()) page["next"] = std::prev(run)->id;
  return json_reply(page);
}

Reply run(Call& call) {
  call.query.finish();
  const auto database = call.service.read();
  const auto found = db::stored_runs(database, call.id);
  if (found.empty()) throw Refusal(404, "there is no such run");
  const std::scoped_lock lock(call.service.drawing);
  return json_reply(run_picture(database, found.front()));
}

// In the order of the table's key, so that a page costs the same wherever it lies, and no trial
// comes twice while others are added. A place is "SEQUENCE:RUN".
Reply trials(Call& call) {
  const Filter filter(call.query, call.service.present);
  const auto limit = page_size(call.query);
  const auto run = call.query.take("run");
  const auto status = call.query.take("status");
  const auto after = call.query.take("after").value_or("-1:");
  call.query.finish();
  if (status) parse_status(*status);
  const auto colon = after.find(':');
  const auto sequence = parse_number<std::int64_t>(after.substr(0, colon));
  if (!sequence || colon == std::string::npos)
    throw InputError("after must be the last page's 'next'");
  const auto first_run = after.substr(colon + 1);

  const auto database = call.service.read();
  std::set<std::string> ids;
  for (const auto& each : app::select(db::stored_runs(database), filter.selection)) {
    if (!run || each.id == *run) ids.insert(each.id);
  }
  if (run && ids.empty()) throw Refusal(404, "there is no such run");
  auto list = Json::array();
  for (auto id = ids.lower_bound(first_run); id != ids.end() && std::ssize(list) <= limit; ++id) {
    database.query(
        "SELECT * FROM trials WHERE run_id = ? AND sequence > ? AND ? IN ('', status) ORDER BY "
        "sequence LIMIT ?",
        {*id, *id == first_run ? *sequence : -1, status.value_or(""), limit + 1 - std::ssize(list)},
        [&](const db::Row& row) { list.push_back(app::trial_json(row)); });
  }
  Json next;
  if (std::ssize(list) > limit) {
    list.erase(list.size() - 1);
    next = dump(list.back()["sequence"]) + ":" + list.back()["run"].get<std::string>();
  }
  return json_reply({{"trials", list}, {"next", next}});
}

Reply suites(Call& call) {
  call.query.finish();
  const auto database = call.service.read();
  return json_reply(suites_json(database, db::stored_runs(database)));
}

}  // namespace

Routes result_routes() {
  return {
      {"GET", "/devices", devices}, {"GET", "/kernels", kernels}, {"GET", "/best", best},
      {"GET", "/winners", winners}, {"GET", "/runs", runs},       {"GET", "/runs/{id}", run},
      {"GET", "/trials", trials},   {"GET", "/suites", suites},   {"GET", "/workloads", workloads},
      {"GET", "/untimed", untimed}, {"GET", "/history", history}};
}

}  // namespace tuner::service
