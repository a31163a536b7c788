#include "db/run_record.hpp"

#include <uuid.h>

#include <array>
#include <fstream>

#include "db/devices.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

constexpr std::array purpose_names{"baseline", "search", "final", "verification"};

}  // namespace

std::string new_uuid() {
  uuid_t uuid;  // NOLINT(*-avoid-c-arrays)
  uuid_generate_random(uuid);
  std::array<char, 37> text{};
  uuid_unparse_lower(uuid, text.data());
  return text.data();
}

std::string current_boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

bool insert_run(Database& database, const std::string& id, const RunInfo& info) {
  const auto& [device, software, problem] = info.subject;
  const auto device_row = store_device(database, device);
  return database.execute(
             "INSERT OR IGNORE INTO runs VALUES (?, " + now_sql +
                 ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
             {id, info.command, TUNER_VERSION, info.boot_id, device_row, problem.kernel,
              number(problem.precision), dump(problem.arguments), software.id, software.path,
              software.build_options, dump(info.settings)}) > 0;
}

void insert_final(Database& database, const std::string& run_id, std::int64_t heat,
                  const std::vector<Standing>& standings) {
  std::int64_t rank = 0;
  for (const auto& standing : standings) {
    database.execute(
        "INSERT INTO finals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {run_id, heat, rank++, dump(standing.configuration), standing.is_baseline ? 1 : 0,
         standing.clock == Clock::device ? "device" : "host", standing.time_ms, standing.spread,
         dump(standing.samples)});
  }
}

RunRecord::RunRecord(Database& database, RunInfo info)
    : database_(database), info_(std::move(info)), id_(new_uuid()) {
  database_.transaction([&] {
    insert_run(database_, id_, info_);
    // A file may have described the device first.
    database_.execute(
        "UPDATE devices SET description = ? WHERE id = (SELECT device_id FROM runs WHERE id = ?)",
        {dump(with_label_and_peaks(database_, info_.subject.device)), id_});
  });
}

RunRecord::~RunRecord() {
  try {
    database_.execute("INSERT INTO run_ends VALUES (?, " + now_sql + ")", {id_});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): as if the run were killed
  }
}

// If a run from an earlier boot never ended, the candidate that it had launched may have frozen the
// machine, so that is stored as crashed. A run under another host name may still be going on
// elsewhere; it is left alone if it has stored anything since this machine started.
void RunRecord::record_interrupted_launches() {
  double uptime_s = 0;
  std::ifstream("/proc/uptime") >> uptime_s;
  auto bindings = subject_bindings(info_.subject);
  bindings.insert(bindings.end(), {info_.boot_id, info_.subject.device.host, uptime_s});
  std::vector<Configuration> suspects;
  database_.query("WITH same AS (" + runs_of_subject(Origin::local) + R"sql()
      SELECT DISTINCT configuration FROM launches
      WHERE run_id IN (
          SELECT id FROM same s
          WHERE boot_id != ?7 AND id NOT IN (SELECT run_id FROM run_ends)
            AND id NOT IN (SELECT run_id FROM imports)
            AND (device_id IN (SELECT id FROM devices WHERE host = ?8) OR
                 (julianday() - julianday(started_at)) * 86400 >
                   ?9 + (SELECT coalesce(max(at_s), 0) FROM trials WHERE run_id = s.id)))
        AND configuration NOT IN (SELECT configuration FROM trials
                                  WHERE run_id IN (SELECT id FROM same)))sql",
                  bindings, [&](const Row& row) {
                    suspects.push_back(Json::parse(row.text("configuration")));
                  });
  for (auto& suspect : suspects) {
    add_trial(Purpose::search,
              {.configuration = std::move(suspect),
               .status = Status::crashed,
               .cause = "it was on the device when the machine went down"},
              0);
  }
}

std::vector<Trial> RunRecord::earlier_trials() {
  record_interrupted_launches();
  return stored_trials(database_, info_.subject, Origin::local);
}

std::optional<Configuration> RunRecord::earlier_winner() {
  for (auto& winner : winners(database_, info_.subject.problem.kernel, any_criterion)) {
    if (winner.verified && winner.subject.is_same_as(info_.subject)) {
      return std::move(winner.standing.configuration);
    }
  }
  return std::nullopt;
}

std::vector<Trial> RunRecord::shared_trials() {
  std::vector<Trial> trials;
  if (!info_.shares_search) return trials;
  auto bindings = subject_bindings(info_.subject);
  bindings.insert(bindings.end(), {id_, last_shared_row_});
  database_.query(R"sql(
      SELECT t.rowid AS place, t.* FROM runs r JOIN devices d ON d.id = r.device_id
           CROSS JOIN trials t ON t.run_id = r.id
      WHERE (r.kernel, r.precision, r.arguments) = (?, ?, ?)
        AND (d.model, d.driver) = (SELECT model, driver FROM devices WHERE identity = ?)
        AND (r.software_id, r.build_options) = (?, ?) AND r.id != ?
        AND r.id NOT IN (SELECT run_id FROM imports)
        AND t.rowid > ? AND t.purpose = 'search' ORDER BY place)sql",
                  bindings, [&](const Row& row) {
                    last_shared_row_ = row.integer("place");
                    trials.push_back(read_trial(row));
                  });
  return trials;
}

void RunRecord::note_launch(const Configuration& configuration) {
  database_.execute_durably("INSERT OR IGNORE INTO launches VALUES (?, ?)",
                            {id_, dump(configuration)});
}

void RunRecord::add_trial(Purpose purpose, const Trial& trial, double at_s) {
  Binding time_ms = nullptr;
  if (purpose != Purpose::verification && !trial.measurements.empty()) {
    time_ms = median_ms(trial.measurements.front().samples);
  }
  database_.execute(
      "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {id_, trials_++, purpose_names.at(static_cast<std::size_t>(purpose)),
       dump(trial.configuration), std::string(to_text(trial.status)), cause_with_log(trial), at_s,
       trial.build_s, trial.device_s, time_ms, dump(trial.measurements)});
}

void RunRecord::add_final(const std::vector<Standing>& standings) {
  database_.transaction([&] { insert_final(database_, id_, heats_, standings); });
  ++heats_;
}

void RunRecord::add_threshold(const Threshold& threshold) {
  database_.execute("INSERT INTO thresholds VALUES (?, ?)", {id_, dump(threshold)});
}

void RunRecord::add_settings(const NamedValues& settings) {
  info_.settings = overlay(info_.settings, settings);
  database_.execute("UPDATE runs SET settings = ? WHERE id = ?", {dump(info_.settings), id_});
}

void RunRecord::add_table(const DispatchTable& dispatch) {
  database_.execute("INSERT INTO lineups VALUES (?, ?)", {id_, dump(dispatch)});
}

}  // namespace tuner::db
