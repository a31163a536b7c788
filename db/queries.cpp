#include "db/queries.hpp"

#include <set>
#include <unordered_map>

#include "db/result_index.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {

bool Subject::is_same_as(const Subject& other) const {
  return problem.kernel == other.problem.kernel && problem.arguments == other.problem.arguments &&
         subject_bindings(*this) == subject_bindings(other);
}

std::string runs_of_subject(Origin origin) {
  const std::string all =
      "SELECT * FROM runs r WHERE kernel = ?1 AND precision = ?2 AND arguments = ?3 AND "
      "device_id IN (SELECT id FROM devices WHERE identity = ?4) AND software_id = ?5 AND "
      "build_options = ?6 AND ";
  const std::string is_imported = "EXISTS (SELECT 1 FROM imports WHERE run_id = r.id)";
  if (origin == Origin::imported) return all + is_imported;
  return all + "(NOT " + is_imported + R"sql( OR
      iif(instr(settings, 'part_of') AND json_valid(settings),
          json_extract(settings, '$.part_of') IN (
            SELECT json_extract(settings, '$.final_of') FROM runs
            WHERE kernel = ?1 AND precision = ?2 AND arguments = ?3
              AND id NOT IN (SELECT run_id FROM imports)), 0)))sql";
}

Bindings subject_bindings(const Subject& subject) {
  return {subject.problem.kernel,
          number(subject.problem.precision),
          dump(subject.problem.arguments),
          subject.device.id(),
          subject.software.id,
          subject.software.build_options};
}

std::vector<Winner> winners(const Database& database, const std::string& kernel,
                            const Criterion& criterion) {
  return ResultIndex(database, kernel).winners(Samples::read, criterion);
}

std::vector<Winner> run_winners(const Database& database) {
  return ResultIndex(database).run_winners();
}

std::vector<Winner> untimed_sets(const Database& database, const std::string& kernel) {
  std::vector<Winner> sets;
  SubjectReader read_subject(database);
  database.query(R"sql(
      SELECT runs.*, source, max(imported_at) AS imported_at FROM runs JOIN imports ON run_id = id
      WHERE ? IN ('', kernel) AND command = 'import' AND instr(settings, ?)
      GROUP BY kernel, precision, device_id)sql",
                 {kernel, dump(untimed_set_setting) + ":"}, [&](const Row& row) {
                   read_or_pass_over(true, [&] {
                     Winner listed{read_subject(row), row.text("id"), row.text("imported_at")};
                     listed.source = row.text("source");
                     listed.standing.configuration = parse_assignments(value_or<std::string>(
                         read_values(row.text("settings")), untimed_set_setting, ""));
                     if (!listed.standing.configuration.empty()) sets.push_back(std::move(listed));
                   });
                 });
  return sets;
}

std::vector<StoredRun> stored_runs(const Database& database, const std::string& id) {
  std::vector<StoredRun> runs;
  SubjectReader read_subject(database);
  database.query(
      "SELECT runs.*, imported_at, source FROM runs LEFT JOIN imports ON run_id = id WHERE " +
          std::string(id.empty() ? "? = ''" : "id = ?") +
          " ORDER BY min(started_at, coalesce(imported_at, started_at)) DESC, id",
      {id}, [&](const Row& row) {
        const bool is_imported = !row.is_null("imported_at");
        read_or_pass_over(is_imported, [&] {
          runs.push_back({row.text("id"), row.text("started_at"), read_subject(row), is_imported,
                          row.text("command"), read_values(row.text("settings")),
                          row.text("source")});
        });
      });
  return runs;
}

std::vector<StoredTable> dispatch_tables(const Database& database) {
  return ResultIndex(database).dispatch_tables();
}

std::vector<Verdict> local_verdicts(const Database& database) {
  return ResultIndex(database).local_verdicts();
}

std::vector<Trial> stored_trials(const Database& database, const Subject& subject, Origin origin) {
  // Only the latest trial of each configuration is read in full.
  std::vector<std::pair<std::int64_t, bool>> last;  // its row, and whether it is a wrong result
  std::unordered_map<std::string, std::size_t> places;
  std::set<std::size_t> surveyed;  // timed in full for an export, which a cut trial must not undo
  database.query(
      "SELECT t.rowid AS place, t.configuration, t.status = 'wrong result' AS is_wrong,"
      " r.command = 'survey' AND t.status = 'ok' AS is_survey, t.status = 'cut short' AS is_cut,"
      " r.command = 'tune' AND t.purpose = 'search' AS is_retry FROM (" +
          runs_of_subject(origin) +
          ") r JOIN trials t ON t.run_id = r.id"
          " WHERE t.purpose != 'verification' OR t.status != 'ok' ORDER BY "
          "r.started_at, t.sequence",
      subject_bindings(subject), [&](const Row& row) {
        const auto [place, is_new] = places.emplace(row.text("configuration"), last.size());
        if (is_new) last.emplace_back();
        if (last[place->second].second && row.integer("is_retry") == 0) return;
        if (row.integer("is_cut") != 0 && surveyed.contains(place->second)) return;
        if (row.integer("is_survey") != 0) surveyed.insert(place->second);
        last[place->second] = {row.integer("place"), row.integer("is_wrong") != 0};
      });
  std::vector<Trial> trials;
  for (const auto& [place, is_wrong] : last) {
    database.query("SELECT * FROM trials WHERE rowid = ?", {place}, [&](const Row& row) {
      read_or_pass_over(origin == Origin::imported, [&] { trials.push_back(read_trial(row)); });
    });
  }
  return trials;
}

std::vector<Trial> stored_trials(const Database& database, const Subject& subject) {
  auto origin = Origin::imported;
  database.query(
      "SELECT 1 FROM (" + runs_of_subject(Origin::local) + ") WHERE command != 'verify' LIMIT 1",
      subject_bindings(subject), [&](const Row&) { origin = Origin::local; });
  return stored_trials(database, subject, origin);
}

std::string cause_with_log(const Trial& trial) {
  return trial.log.empty() ? trial.cause : trial.cause + "\n\n" + trial.log;
}

std::string cause_without_log(const Row& row) {
  const auto both = row.view("cause");
  return std::string(both.substr(0, both.find("\n\n")));
}

Trial read_trial(const Row& row) {
  return {.configuration = read_values(row.text("configuration")),
          .status = parse_status(row.text("status")),
          .cause = cause_without_log(row),
          .build_s = row.real("build_s"),
          .device_s = row.real("device_s"),
          .measurements = Json::parse(row.text("measurements"))};
}

void for_each_trial(const Database& database, const std::string& run_id, Trials which,
                    const std::function<void(const Row&)>& visit) {
  database.query(
      "SELECT * FROM trials WHERE run_id = ? AND (? OR status NOT IN ('ok', 'cut short')) ORDER BY "
      "sequence",
      {run_id, which == Trials::all ? 1 : 0}, visit);
}

bool has_dispatch_table(const Database& database, const std::string& run_id) {
  bool has_one = false;
  database.query("SELECT 1 FROM lineups WHERE run_id = ?", {run_id},
                 [&](const Row&) { has_one = true; });
  return has_one;
}

RunSize run_size(const Database& database, const std::string& run_id) {
  RunSize size;
  database.query(R"sql(
      SELECT (SELECT count(*) FROM trials WHERE run_id = ?1) AS trials,
             (SELECT count(*) FROM runs WHERE id = ?1) +
             (SELECT count(*) FROM run_ends WHERE run_id = ?1) +
             (SELECT count(*) FROM launches WHERE run_id = ?1) +
             (SELECT count(*) FROM finals WHERE run_id = ?1) +
             (SELECT count(*) FROM thresholds WHERE run_id = ?1) +
             (SELECT count(*) FROM lineups WHERE run_id = ?1) AS others)sql",
                 {run_id}, [&](const Row& row) {
                   size = {row.integer("trials"), row.integer("trials") + row.integer("others")};
                 });
  return size;
}

std::vector<RunOfJob> runs_of_job(const Database& database, const std::string& job) {
  std::vector<RunOfJob> runs;
  SubjectReader read_subject(database);
  database.query(R"sql(
      SELECT r.*, count(t.run_id) AS trials,
             total(t.status NOT IN ('ok', 'cut short')) AS failed, min(t.time_ms) AS best_ms,
             coalesce(json_extract(r.settings, '$.shard'), '') AS shard
      FROM runs r LEFT JOIN trials t ON t.run_id = r.id AND t.purpose = 'search'
      WHERE iif(json_valid(r.settings), json_extract(r.settings, '$.part_of'), NULL) = ?
      GROUP BY r.id ORDER BY r.started_at)sql",
                 {job}, [&](const Row& row) {
                   runs.push_back({row.text("id"), read_subject(row), row.integer("trials"),
                                   row.integer("failed")});
                   if (!row.is_null("best_ms")) runs.back().best_ms = row.real("best_ms");
                   runs.back().shard = row.text("shard");
                 });
  return runs;
}

}  // namespace tuner::db
