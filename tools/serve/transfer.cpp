#include "tools/serve/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "db/formats/tuner_json.hpp"
#include "db/import.hpp"
#include "db/removal.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::service {
namespace {

using Rows = std::map<std::string, std::int64_t>;  // by run
using Batch = std::set<std::string>;

// The ids of a batch must fit a URL.
constexpr std::size_t batch_runs = 100;
constexpr std::int64_t batch_rows = 20'000;

std::vector<Batch> batches(const Rows& runs) {
  std::vector<Batch> all;
  std::int64_t rows_in_last = 0;
  for (const auto& [id, rows] : runs) {
    if (all.empty() || all.back().size() == batch_runs || rows_in_last + rows > batch_rows) {
      all.emplace_back();
      rows_in_last = 0;
    }
    all.back().insert(id);
    rows_in_last += rows;
  }
  return all;
}

Rows runs_on(Client& server, Parameters filter) {
  Rows runs;
  filter.emplace("limit", std::to_string(limits::page));
  for (;;) {
    const auto page = server.get("/runs", filter);
    if (!page.contains("runs"))
      throw JobError(server.url() + " does not answer as 'tuner serve' does");
    for (const auto& run : page.at("runs")) runs[run.at("id")] = run.at("rows");
    if (page.at("next").is_null()) return runs;
    filter.erase("after");
    filter.emplace("after", page.at("next"));
  }
}

// `move` returns the number of trials that were new.
Transferred move_all(const Rows& runs, const std::function<std::int64_t(const Batch&)>& move) {
  Transferred moved;
  for (const auto& batch : batches(runs)) {
    moved.new_results += move(batch);
    moved.runs += std::ssize(batch);
    if (moved.runs < std::ssize(runs)) log::info("{} of {} runs ...", moved.runs, runs.size());
  }
  return moved;
}

Parameters parameters_for(const app::Selection& selection) {
  const auto& problem = selection.problem;
  Parameters parameters;
  const auto add_list = [&](const std::string& name, const auto& items, const auto& text_of) {
    std::vector<std::string> texts;
    for (const auto& item : items) texts.push_back(text_of(item));
    if (!texts.empty()) parameters.emplace(name, join(texts, ","));
  };
  if (problem.kernel)
    parameters.emplace("kernel",
                       problem.names_a_file() ? problem.problem().kernel : *problem.kernel);
  add_list("precision", problem.precisions,
           [](Precision each) { return std::to_string(number(each)); });
  for (const auto& [name, values] : problem.sizes)
    add_list(name, values, [](const Value& each) { return to_text(each); });
  if (selection.device) parameters.emplace("device", selection.device->model());
  if (selection.device_name) parameters.emplace("device", *selection.device_name);
  return parameters;
}

std::int64_t store(db::Database& database, const std::filesystem::path& file,
                   const std::string& url) {
  std::int64_t results = 0;
  db::import_path(database, file, {.source = url}, [&](const db::ImportedFile& imported) {
    if (imported.outcome != db::ImportedFile::Outcome::stored)
      throw JobError(fmt::format("{} sent what cannot be stored: {}", url, imported.detail));
    results += imported.count.new_results;
  });
  return results;
}

}  // namespace

Transferred push(const app::Context& context, Client& server, const app::Selection& selection) {
  const db::Database database(context.database, db::Access::read);
  const auto runs = app::select(db::stored_runs(database), selection);
  if (runs.empty()) log::info("Note: {} holds no such results.", database.path().string());
  auto theirs = runs_on(server, {});
  Rows news;
  for (const auto& run : runs) {
    if (const auto rows = db::run_size(database, run.id).rows; rows > theirs[run.id])
      news[run.id] = rows;
  }
  const TemporaryFile file;
  std::int64_t removed = 0;
  auto moved = move_all(news, [&](const Batch& batch) {
    write_file(file.path(), [&](std::ostream& out) { db::write_tuner_json(out, database, batch); });
    const auto totals = server.upload("/upload?name=push", file.path());
    removed += totals.value("removed_runs", std::int64_t{0});
    return totals.value("new_results", std::int64_t{0});
  });
  if (removed > 0)
    log::info("Note: the server passed over {} that it had removed.", counted(removed, "run"));
  moved.runs -= removed;
  return moved;
}

Transferred pull(const app::Context& context, Client& server, const app::Selection& selection) {
  auto news = runs_on(server, parameters_for(selection));
  db::Database database(context.database, db::Access::write);
  // Nobody else can add to a run of this machine, least of all a verification.
  for (const auto& run : db::stored_runs(database)) {
    if (news.contains(run.id) &&
        (!run.is_imported || news[run.id] <= db::run_size(database, run.id).rows))
      news.erase(run.id);
  }
  for (const auto& id : db::removed_runs(database)) news.erase(id);
  const TemporaryFile file;
  return move_all(news, [&](const Batch& batch) {
    Parameters runs;
    for (const auto& id : batch) runs.emplace("run", id);
    server.download("/results", runs, file.path());
    return store(database, file.path(), server.url());
  });
}

bool has_results_to_verify(const app::Context& context) {
  const db::Database database(context.database, db::Access::read);
  auto winners = db::winners(database);
  std::erase_if(winners,
                [](const db::Winner& winner) { return winner.verified || winner.has_failed; });
  const auto dispatch_tables = db::dispatch_tables(database);
  const auto is_for = [&](const Device& here) {
    return std::ranges::any_of(
               winners, [&](const db::Winner& winner) { return app::belongs_to(winner, here); }) ||
           std::ranges::any_of(dispatch_tables, [&](const db::StoredTable& stored) {
             return stored.is_imported && !stored.verified && !stored.dispatch.sets.empty() &&
                    app::belongs_to(stored, here) && app::unknown_part(stored).empty();
           });
  };
  return std::ranges::any_of(list_devices(context.worker_command(), context.stop).devices, is_for);
}

}  // namespace tuner::service
