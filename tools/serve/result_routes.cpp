// The routes that read results, and answer from within the server.
#include <algorithm>
#include <set>

#include "tools/app/listings.hpp"
#include "tools/app/selection.hpp"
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

// One entry for each piece of hardware, with its latest driver.
Reply devices(Call& call) {
  call.query.finish();
  auto list = Json::array();
  std::set<std::string> listed;
  const auto add = [&](const Device& device, bool is_local) {
    if (!listed.insert(device.hardware_id()).second) return;
    auto& entry = list.emplace_back(app::device_json(device));
    entry.update({{"host", device.host}, {"local", is_local}});
    if (!is_local) entry["index"] = nullptr;
  };
  for (const auto& device : call.service.present) add(device, true);
  call.service.read().query(
      "SELECT description FROM devices ORDER BY name, rowid DESC", {},
      [&](const db::Row& row) { add(Json::parse(row.text("description")), false); });
  return json_reply(list);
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

Reply runs(Call& call) {
  const Filter filter(call.query, call.service.present);
  const auto limit = page_size(call.query);
  const auto after = call.query.take("after");
  call.query.finish();
  const auto database = call.service.read();
  const auto all = app::select(db::stored_runs(database), filter.selection);
  auto run = after ? std::ranges::find(all, *after, &db::StoredRun::id) : all.begin();
  if (after && run++ == all.end()) throw InputError("after must be the last page's 'next'");
  Json page{{"runs", Json::array()}, {"next", nullptr}, {"total", all.size()}};
  for (; run != all.end() && std::ssize(page["runs"]) < limit; ++run)
    page["runs"].push_back(run_json(database, *run));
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
        [&](const db::Row& row) { list.push_back(trial_json(row)); });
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
  return {{"GET", "/devices", devices}, {"GET", "/kernels", kernels}, {"GET", "/best", best},
          {"GET", "/winners", winners}, {"GET", "/runs", runs},       {"GET", "/runs/{id}", run},
          {"GET", "/trials", trials},   {"GET", "/suites", suites}};
}

}  // namespace tuner::service
