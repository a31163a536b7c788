#include "db/finalists.hpp"

#include "tuner/core/json.hpp"

namespace tuner::db {

std::vector<Standing> sound_finalists(const ResultIndex& index, const Winner& winner) {
  std::vector<Standing> found;
  index.database().query(
      R"sql(
      SELECT f.* FROM finals f
      WHERE f.run_id = ?1 AND f.heat = (SELECT max(heat) FROM finals WHERE run_id = ?1)
        AND (f.is_baseline OR (
          SELECT min(t.status = 'ok') FROM trials t
          WHERE t.purpose = 'verification' AND t.run_id = ?1 AND t.configuration = f.configuration))
      ORDER BY f.rank)sql",
      {winner.run_id}, [&](const Row& row) {
        found.push_back({.configuration = Json::parse(row.text("configuration")),
                         .is_baseline = row.integer("is_baseline") != 0,
                         .clock = row.text("clock") == "host" ? Clock::host : Clock::device,
                         .time_ms = row.real("time_ms"),
                         .spread = row.real("spread"),
                         .samples = Json::parse(row.text("samples"))});
      });
  std::erase_if(found, [&](const Standing& standing) {
    return !standing.is_baseline && index.judge(winner.run_id, standing.configuration).has_failed;
  });
  return found;
}

Configuration stored_baseline(const Database& database, const std::string& run_id) {
  Configuration baseline;
  database.query("SELECT configuration FROM finals WHERE run_id = ? AND is_baseline LIMIT 1",
                 {run_id},
                 [&](const Row& row) { baseline = Json::parse(row.text("configuration")); });
  return baseline;
}

bool is_known_to_lack_strided_fault(const Database& database, const Software& library) {
  bool lacks_it = false;
  database.query(R"sql(
      SELECT 1 FROM runs
      WHERE kernel = 'xgemm' AND software_id = ? AND id NOT IN (SELECT run_id FROM imports)
        AND json_extract(settings, '$.' || ?) = 0 LIMIT 1)sql",
                 {library.id, strided_fault_setting}, [&](const Row&) { lacks_it = true; });
  return lacks_it;
}

}  // namespace tuner::db
