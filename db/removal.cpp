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
    database.query(R"sql(
        WITH failures AS (
          SELECT DISTINCT kernel, precision, arguments, configuration,
                 runs.id IN (SELECT run_id FROM imports) AS is_imported
          FROM json_each(?) CROSS JOIN runs ON runs.id = value CROSS JOIN trials ON run_id = runs.id
          WHERE status = 'wrong result' OR (purpose = 'verification' AND status != 'ok'))
        SELECT DISTINCT run_id, configuration
        FROM failures JOIN runs USING (kernel, precision, arguments) JOIN trials USING (configuration)
        WHERE run_id = id AND purpose = 'verification' AND status = 'ok'
          AND (NOT is_imported OR id IN (SELECT run_id FROM imports)))sql",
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
  for (const auto* table :
       {"run_ends", "launches", "trials", "finals", "thresholds", "lineups", "imports", "digests"})
    database.execute(fmt::format("DELETE FROM {} WHERE run_id = ?", table), {id});
  database.execute("DELETE FROM runs WHERE id = ?", {id});
}

void remove_runs(Database& database, const RunIds& runs) {
  for (const auto& id : runs) {
    erase_run(database, id);
    database.execute("INSERT OR IGNORE INTO removed_runs VALUES (?, " + now_sql + ")", {id});
  }
  database.execute(R"sql(
      DELETE FROM devices WHERE id NOT IN (SELECT device_id FROM runs)
        AND coalesce(iif(json_valid(description), json_extract(description, '$.label'), ''), '') = '')sql");
}

RunIds removed_runs(const Database& database) {
  RunIds ids;
  database.query("SELECT run_id FROM removed_runs", {},
                 [&](const Row& row) { ids.insert(row.text("run_id")); });
  return ids;
}

}  // namespace tuner::db
