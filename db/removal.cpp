#include "db/removal.hpp"

#include <fmt/core.h>

#include "db/result_index.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {

RunIds runs_withdrawn_by(const Database& database, const RunIds& runs) {
  std::optional<ResultIndex> index;
  RunIds withdrawn;
  for (auto fresh = runs; !fresh.empty();) {
    const auto failed = dump(std::exchange(fresh, {}));
    // A failure counts against the runs on its hardware, and a local one against imported runs too.
    database.query(R"sql(
        WITH checks AS NOT MATERIALIZED (
          SELECT run_id, kernel, precision, arguments, configuration, purpose, status, hardware,
                 run_id IN (SELECT run_id FROM imports) AS is_imported
          FROM runs JOIN trials ON run_id = runs.id JOIN devices ON devices.id = device_id
          WHERE purpose = 'verification' OR status = 'wrong result'
          UNION ALL  -- another tuner's winner has had no check
          SELECT run_id, kernel, precision, arguments, configuration, '', 'ok', hardware, 1
          FROM runs JOIN finals ON run_id = runs.id JOIN devices ON devices.id = device_id
          WHERE command = 'import')
        SELECT DISTINCT pass.run_id AS run_id, configuration
        FROM checks failure JOIN checks pass USING (kernel, precision, arguments, configuration)
        WHERE failure.run_id IN (SELECT value FROM json_each(?)) AND failure.status != 'ok'
          AND pass.status = 'ok'
          AND iif(failure.is_imported = pass.is_imported, failure.hardware = pass.hardware,
                  pass.is_imported))sql",
                   {failed}, [&](const Row& row) {
                     const auto id = row.text("run_id");
                     if (runs.contains(id)) return;
                     if (!index) index.emplace(database);
                     if (index->judge(id, read_values(row.text("configuration"))).has_failed &&
                         withdrawn.insert(id).second)
                       fresh.insert(id);
                   });
  }
  return withdrawn;
}

void erase_run(Database& database, const std::string& id) {
  for (const auto* table : {"imports", "digests"})
    database.execute(fmt::format("DELETE FROM {} WHERE run_id = ?", table), {id});
  database.execute("PRAGMA defer_foreign_keys = ON");
  for (const auto& [table, key] : run_tables())
    database.execute(fmt::format("DELETE FROM {} WHERE {} = ?", table, key.front()), {id});
}

// A device goes with its last run, unless the user has named it.
void remove_runs(Database& database, const RunIds& runs) {
  std::set<std::string> devices;
  for (const auto& id : runs) {
    database.query("SELECT device_id FROM runs WHERE id = ?", {id},
                   [&](const Row& row) { devices.insert(row.text("device_id")); });
    erase_run(database, id);
    database.execute("INSERT OR IGNORE INTO removed_runs VALUES (?, " + now_sql + ")", {id});
  }
  database.execute(R"sql(
      DELETE FROM devices WHERE id IN (SELECT value FROM json_each(?))
        AND id NOT IN (SELECT device_id FROM runs)
        AND coalesce(iif(json_valid(description), json_extract(description, '$.label'), ''), '') = '')sql",
                   {dump(devices)});
}

RunIds removed_runs(const Database& database) {
  RunIds ids;
  database.query("SELECT run_id FROM removed_runs", {},
                 [&](const Row& row) { ids.insert(row.text("run_id")); });
  return ids;
}

}  // namespace tuner::db
