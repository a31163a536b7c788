#include "db/queries.hpp"

#include <map>

#include "tuner/json.hpp"

namespace tuner::db {
namespace {

Json json(const Row& row, const char* column) { return Json::parse(row.text(column)); }

Winner read_winner(const Row& row) {
  Winner winner{.subject = {.device = json(row, "description"),
                            .software = {row.text("software_id"), row.text("software_path"),
                                         row.text("build_options")},
                            .problem = {row.text("kernel"), parse_precision(row.text("precision")),
                                        json(row, "arguments")}},
                .run_id = row.text("run_id"),
                .tuned_at = row.text("started_at"),
                .standing = {.configuration = json(row, "configuration"),
                             .is_baseline = row.integer("is_baseline") != 0,
                             .clock = row.text("clock") == "host" ? Clock::host : Clock::device,
                             .time_ms = row.real("time_ms"),
                             .spread = row.real("spread"),
                             .samples = json(row, "samples")},
                .verified = row.integer("verified") != 0};
  if (!row.is_null("baseline_ms")) winner.baseline_ms = row.real("baseline_ms");
  if (!row.is_null("threshold")) winner.threshold = json(row, "threshold").get<Threshold>();
  return winner;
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

std::vector<Winner> winners(const Database& database) {
  std::vector<Winner> found;
  database.query(R"sql(
      SELECT w.*, d.description, f.is_baseline, f.clock, f.spread, f.samples, t.threshold,
             (SELECT b.time_ms FROM finals b
              WHERE b.run_id = w.run_id AND b.heat = w.heat AND b.is_baseline) AS baseline_ms
      FROM winners w JOIN devices d ON d.id = w.device_id JOIN finals f USING (run_id, heat, rank)
           LEFT JOIN thresholds t USING (run_id)
      ORDER BY w.started_at DESC)sql",
                 {}, [&](const Row& row) { found.push_back(read_winner(row)); });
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
        trials[place->second] = {.configuration = json(row, "configuration"),
                                 .status = parse_status(row.text("status")),
                                 .cause = row.text("cause"),
                                 .build_s = row.real("build_s"),
                                 .device_s = row.real("device_s"),
                                 .measurements = json(row, "measurements")};
      });
  return trials;
}

}  // namespace tuner::db
