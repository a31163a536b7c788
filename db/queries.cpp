#include "db/queries.hpp"

#include <map>

#include "db/formats/tape.hpp"
#include "tuner/json.hpp"

namespace tuner::db {
namespace {

Json json(const Row& row, const char* column) { return Json::parse(row.text(column)); }

// As json(), but several times as fast, which tells with a thousand winners.
NamedValues named_values(const Row& row, const char* column) {
  Tape tape;
  tape.parse(row.text(column));
  NamedValues values;
  for (const auto member : tape.root().members())
    values.emplace_hint(values.end(), member.key(), member.value());
  return values;
}

// Reads rows that have a run's columns. Many share a device.
class SubjectReader {
 public:
  explicit SubjectReader(const Database& database) : database_(database) {}

  Subject operator()(const Row& row) {
    const auto [known, is_new] = devices_.try_emplace(row.text("device_id"));
    auto& device = known->second;
    if (is_new) {
      database_.query("SELECT description FROM devices WHERE id = ?", {known->first},
                      [&](const Row& found) { device = json(found, "description"); });
    }
    return {
        .device = device,
        .software = {row.text("software_id"), row.text("software_path"), row.text("build_options")},
        .problem = {row.text("kernel"), static_cast<Precision>(row.integer("precision")),
                    named_values(row, "arguments")}};
  }

 private:
  const Database& database_;
  std::map<std::string, Device> devices_;
};

Winner read_winner(const Row& row, Subject subject) {
  const bool is_imported = row.integer("imported") != 0;
  const bool was_checked_here = !is_imported || !row.is_null("passed_here");
  const bool has_failed = row.integer("failed") != 0 ||
                          (is_imported && was_checked_here && row.integer("passed_here") == 0);
  Winner winner{.subject = std::move(subject),
                .run_id = row.text("run_id"),
                .tuned_at = row.text("started_at"),
                .standing = {.configuration = named_values(row, "configuration"),
                             .is_baseline = row.integer("is_baseline") != 0,
                             .clock = row.text("clock") == "host" ? Clock::host : Clock::device,
                             .time_ms = row.real("time_ms"),
                             .spread = row.real("spread"),
                             .samples = json(row, "samples")},
                .verified = was_checked_here && !has_failed,
                .has_failed = has_failed};
  if (is_imported) winner.source = row.text("source");
  if (!row.is_null("baseline_ms")) winner.baseline_ms = row.real("baseline_ms");
  if (!row.is_null("threshold")) winner.threshold = json(row, "threshold").get<Threshold>();
  return winner;
}

std::vector<Winner> read_winners(const Database& database, const std::string& view,
                                 const std::string& kernel) {
  std::vector<Winner> found;
  SubjectReader read_subject(database);
  database.query(R"sql(
      SELECT w.*, f.is_baseline, f.clock, f.spread, f.samples, t.threshold,
             (SELECT b.time_ms FROM finals b
              WHERE b.run_id = w.run_id AND b.heat = w.heat AND b.is_baseline) AS baseline_ms
      FROM )sql" + view +
                     R"sql( w JOIN finals f USING (run_id, heat, rank)
           LEFT JOIN thresholds t USING (run_id)
      WHERE ?1 IN ('', w.kernel) ORDER BY w.started_at DESC, w.run_id)sql",
                 {kernel},
                 [&](const Row& row) { found.push_back(read_winner(row, read_subject(row))); });
  return found;
}

}  // namespace

bool Subject::is_same_as(const Subject& other) const {
  return subject_bindings(*this) == subject_bindings(other);
}

Bindings subject_bindings(const Subject& subject) {
  return {subject.problem.kernel,
          number(subject.problem.precision),
          dump(subject.problem.arguments),
          subject.device.id(),
          subject.software.id,
          subject.software.build_options};
}

std::vector<Winner> winners(const Database& database, const std::string& kernel) {
  // A job's final takes the place of its shards' winners.
  return read_winners(database, R"sql((
      SELECT * FROM winners WHERE run_id NOT IN (
        SELECT id FROM runs
        WHERE instr(settings, 'part_of') AND
              (json_extract(settings, '$.part_of'), kernel, precision, arguments) IN (
          SELECT json_extract(settings, '$.final_of'), kernel, precision, arguments FROM runs
          WHERE instr(settings, 'final_of') AND id IN (SELECT run_id FROM finals)))))sql",
                      kernel);
}

std::vector<Winner> run_winners(const Database& database) {
  return read_winners(database, "run_winners", "");
}

std::vector<StoredRun> stored_runs(const Database& database, const std::string& id) {
  std::vector<StoredRun> runs;
  SubjectReader read_subject(database);
  database.query(
      "SELECT *, id IN (SELECT run_id FROM imports) AS imported FROM runs "
      "WHERE ? IN ('', id) ORDER BY started_at DESC, id",
      {id}, [&](const Row& row) {
        runs.push_back({row.text("id"), row.text("started_at"), read_subject(row),
                        row.integer("imported") != 0, row.text("command")});
      });
  return runs;
}

std::vector<StoredLineup> lineups(const Database& database) {
  std::vector<StoredLineup> found;
  SubjectReader read_subject(database);
  database.query(R"sql(
      SELECT *, max(started_at), id IN (SELECT run_id FROM imports) AS imported
      FROM lineups JOIN runs ON id = run_id
      GROUP BY precision, arguments, device_id, software_id, build_options, imported
      ORDER BY started_at DESC)sql",
                 {}, [&](const Row& row) {
                   found.push_back({{row.text("id"), row.text("started_at"), read_subject(row),
                                     row.integer("imported") != 0},
                                    json(row, "lineup")});
                 });
  return found;
}

std::vector<Verdict> local_verdicts(const Database& database) {
  std::vector<Verdict> found;
  SubjectReader read_subject(database);
  database.query(R"sql(
      SELECT *, max(started_at || (NOT passed)) FROM verdicts WHERE NOT imported
      GROUP BY kernel, precision, arguments, device_id, software_id, build_options, configuration)sql",
                 {}, [&](const Row& row) {
                   found.push_back({read_subject(row), named_values(row, "configuration"),
                                    row.integer("passed") != 0});
                 });
  return found;
}

std::vector<Trial> stored_trials(const Database& database, const Subject& subject) {
  std::vector<Trial> trials;
  std::map<std::string, std::size_t> places;
  database.query(
      "SELECT t.*, r.command FROM (" + runs_of_subject +
          ") r JOIN trials t ON t.run_id = r.id"
          " WHERE t.purpose != 'verification' OR t.status != 'ok' ORDER BY "
          "r.started_at, t.sequence",
      subject_bindings(subject), [&](const Row& row) {
        const auto [place, is_new] = places.emplace(row.text("configuration"), trials.size());
        if (is_new) trials.emplace_back();
        const bool is_retry = row.text("command") == "tune" && row.text("purpose") == "search";
        if (trials[place->second].status == Status::wrong_result && !is_retry) return;
        trials[place->second] = read_trial(row);
      });
  return trials;
}

Trial read_trial(const Row& row) {
  return {.configuration = named_values(row, "configuration"),
          .status = parse_status(row.text("status")),
          .cause = row.text("cause"),
          .build_s = row.real("build_s"),
          .device_s = row.real("device_s"),
          .measurements = json(row, "measurements")};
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
             total(t.status NOT IN ('ok', 'cut short')) AS failed, min(t.time_ms) AS best_ms
      FROM runs r LEFT JOIN trials t ON t.run_id = r.id AND t.purpose = 'search'
      WHERE json_extract(r.settings, '$.part_of') = ? GROUP BY r.id ORDER BY r.started_at)sql",
                 {job}, [&](const Row& row) {
                   runs.push_back({row.text("id"), read_subject(row), row.integer("trials"),
                                   row.integer("failed")});
                   if (!row.is_null("best_ms")) runs.back().best_ms = row.real("best_ms");
                 });
  return runs;
}

}  // namespace tuner::db
