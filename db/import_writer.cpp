#include "db/import_writer.hpp"

#include <fmt/core.h>

#include "db/devices.hpp"
#include "db/digest.hpp"
#include "db/removal.hpp"
#include "db/run_record.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

// A run's id is a hash of its content, which the file's spacing and order do not change.
std::string content_id(const ForeignRun& run) {
  const auto& table = run.results;
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const auto outcome = is_failure(table.status(row)) ? std::string(to_text(table.status(row)))
                                                       : fmt::format("{}", table.time_ms(row));
    sum += stable_hash(outcome + table.configuration_json(row));
  }
  return fingerprint(fmt::format("{} {}", run.identity, sum));
}

// An initializer list would copy the values.
template <typename... Values>
Bindings moved_into_bindings(Values&&... values) {
  Bindings bindings;
  bindings.reserve(sizeof...(values));
  (bindings.emplace_back(std::forward<Values>(values)), ...);
  return bindings;
}

Sample sample(const ForeignRun& run, double time_ms) {
  return {run.clock == Clock::device ? time_ms : 0, time_ms};
}

std::optional<Standing> winner_of(const ForeignRun& run) {
  const auto& table = run.results;
  const auto best = run.best_row();
  if (!best) return std::nullopt;
  auto set = table.configuration(*best);
  if (overlay(run.named_winner, set) == run.named_winner) set = run.named_winner;  // both stages
  return Standing{.configuration = set,
                  .clock = run.clock,
                  .time_ms = table.time_ms(*best),
                  .samples = {sample(run, table.time_ms(*best))}};
}

RunInfo run_info(const ForeignRun& run) {
  auto settings = overlay(run.settings, {{"format", run.format}});
  if (const auto architecture = run.device.architecture(); !architecture.empty())
    settings["architecture"] = architecture;
  return {.command = "import",
          .subject = {run.device, {}, run.problem},
          .settings = settings,
          .boot_id = ""};
}

std::string placeholders(std::size_t count) { return join(std::vector<std::string>(count, "?")); }

}  // namespace

void ImportWriter::mark_imported(const std::string& run_id) {
  count_.has_changes = true;
  database_.execute("INSERT OR IGNORE INTO imports VALUES (?, ?, " + now_sql + ")",
                    {run_id, source_});
  database_.execute("DELETE FROM removed_runs WHERE run_id = ?", {run_id});
}

bool ImportWriter::stays_removed(const std::string& run_id) {
  if (removed_ == Removed::restored) return false;
  const auto [entry, is_new] = stay_removed_.try_emplace(run_id, false);
  auto& answer = entry->second;
  if (is_new) {
    database_.query("SELECT 1 FROM removed_runs WHERE run_id = ?", {run_id},
                    [&](const Row&) { answer = true; });
    count_.removed_runs += answer ? 1 : 0;
  }
  return answer;
}

void ImportWriter::add_foreign_run(const ForeignRun& run) {
  rows_.drain();
  count_.results += std::ssize(run.results);
  auto digesting = std::async(std::launch::async, [&] { return make_digest(run.results); });
  const auto id = add_run(content_id(run), run);
  if (!id) return;
  count_.new_results += std::ssize(run.results);
  add_trials(*id, run);
  auto digest = digesting.get();
  digest.run_id = *id;
  store_digest(database_, digest);
  if (const auto winner = winner_of(run)) {
    insert_final(database_, *id, 0, {*winner});
    if (run.is_one_stage && winner->configuration.size() == 1) join_stages(run);
  }
}

// Returns the new run's id, or nothing if the run is stored. The content's id leaves out the
// architecture, so a run on another model may already have it.
std::optional<std::string> ImportWriter::add_run(const std::string& id, const ForeignRun& run) {
  if (stays_removed(id)) return std::nullopt;
  const auto info = run_info(run);
  if (insert_run(database_, id, info)) {
    mark_imported(id);
    return id;
  }
  const auto stored = stored_runs(database_, id);
  // Up to schema 3, a run was put on the first device of its name, and stated no architecture.
  const bool was_stored_by_name =
      info.settings.contains("architecture") && !stored.empty() &&
      database_.execute(
          "UPDATE runs SET settings = ? WHERE id = ? AND command = 'import' AND "
          "NOT instr(settings, '\"architecture\"')",
          {dump(info.settings), id}) > 0;
  if (!stored.empty() && stored.front().subject.device.id() == run.device.id()) return std::nullopt;
  if (!was_stored_by_name) return add_run(fingerprint(id + run.device.id()), run);
  move_run(id, stored.front().subject, run);
  return std::nullopt;
}

void ImportWriter::move_run(const std::string& id, const Subject& from, const ForeignRun& run) {
  database_.execute("UPDATE runs SET device_id = ? WHERE id = ?",
                    {store_device(database_, run.device), id});
  database_.execute("UPDATE imports SET imported_at = " + now_sql + " WHERE run_id = ?", {id});
  count_.has_changes = true;
  if (!run.is_one_stage) return;
  // The joined runs, which have no trials, may pair the stages of two models.
  std::vector<std::string> joined;
  database_.query("SELECT id FROM (" + runs_of_subject(Origin::imported) +
                      ") r WHERE command = 'import' AND "
                      "NOT EXISTS (SELECT 1 FROM trials WHERE run_id = r.id)",
                  subject_bindings(from),
                  [&](const Row& row) { joined.push_back(row.text("id")); });
  for (const auto& joined_id : joined) erase_run(database_, joined_id);
  join_stages(
      {.format = run.format, .device = from.device, .problem = run.problem, .clock = run.clock});
  join_stages(run);
}

void ImportWriter::add_untimed_set(const Subject& subject, const Configuration& set) {
  ++count_.results;
  const auto id = fingerprint(join({subject.device.id(), to_text(subject.problem), to_text(set)}));
  const NamedValues settings{{"format", "clblast-source"}, {untimed_set_setting, to_text(set)}};
  if (stays_removed(id)) return;
  database_.execute("UPDATE imports SET imported_at = " + now_sql + " WHERE run_id = ?", {id});
  if (!insert_run(database_, id, {"import", subject, settings, ""})) return;
  mark_imported(id);
  ++count_.new_results;
}

void ImportWriter::add_trials(const std::string& run_id, const ForeignRun& run) {
  static const std::string insert =
      "INSERT INTO trials VALUES (?, ?, 'search', ?, ?, ?, 0, 0, 0, ?, ?)";
  const auto& table = run.results;
  const auto trial = [&](std::size_t row, const char* cause, Binding time_ms,
                         std::string measurements) {
    return moved_into_bindings(run_id, static_cast<std::int64_t>(row),
                               table.configuration_json(row),
                               std::string(to_text(table.status(row))), cause, std::move(time_ms),
                               std::move(measurements));
  };
  BoundedQueue<Bindings> trials([&](const Bindings& values) { database_.execute(insert, values); });
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (is_failure(table.status(row))) {
      trials.add(trial(row, "as its tuner reported", nullptr, "[]"));
      continue;
    }
    const auto [device_ms, host_ms] = sample(run, table.time_ms(row));
    trials.add(trial(row, "", host_ms,
                     fmt::format(R"([{{"samples":[[{},{}]],"scratch_bytes":0,"shape":{{}}}}])",
                                 device_ms, host_ms)));
  }
  trials.drain();
}

// The two stages' winners make one set, which gets a run of its own.
void ImportWriter::join_stages(const ForeignRun& run) {
  std::vector<std::pair<Configuration, double>> stages;
  database_.query("SELECT configuration, time_ms FROM finals WHERE run_id IN (SELECT id FROM (" +
                      runs_of_subject(Origin::imported) + "))",
                  subject_bindings(run_info(run).subject), [&](const Row& row) {
                    Configuration set = Json::parse(row.text("configuration"));
                    if (set.size() == 1) stages.emplace_back(std::move(set), row.real("time_ms"));
                  });
  for (const auto& [first, first_ms] : stages) {
    for (const auto& [second, second_ms] : stages) {
      if (first.begin()->first >= second.begin()->first) continue;
      const auto set = overlay(first, second);
      const double time_ms = first_ms + second_ms;
      const auto id = add_run(fingerprint(fmt::format("{} {} {} {}", id_by_name(run.device),
                                                      to_text(run.problem), to_text(set), time_ms)),
                              {.format = run.format, .device = run.device, .problem = run.problem});
      if (!id) continue;
      insert_final(database_, *id, 0,
                   {{.configuration = set,
                     .clock = run.clock,
                     .time_ms = time_ms,
                     .samples = {sample(run, time_ms)}}});
    }
  }
}

void ImportWriter::add_row(const std::string& table, Bindings row) {
  rows_.add({table, std::move(row)});
}

void ImportWriter::store(const TableRow& table_row) {
  const auto& [table, row] = table_row;
  if (table == "devices") return store_device_row(row);
  if (table == "trials") ++count_.results;
  if (stays_removed(std::get<std::string>(row.front()))) return;
  if (is_local(std::get<std::string>(row.front()))) return store_beside_local_run(table, row);
  store_run_row(table, row);
}

// The device's keys are computed again from the description, since another release may have written
// them.
void ImportWriter::store_device_row(const Bindings& row) {
  const auto& id = std::get<std::string>(row.front());
  const auto& description = std::get<std::string>(row.back());
  const auto here = store_device(database_, Json::parse(description), id, description);
  if (here != id) renamed_devices_[id] = here;
}

bool ImportWriter::is_local(const std::string& run_id) {
  const auto [entry, is_new] = are_local_.try_emplace(run_id, false);
  auto& answer = entry->second;
  if (is_new) {
    database_.query("SELECT 1 FROM runs WHERE id = ? AND id NOT IN (SELECT run_id FROM imports)",
                    {run_id}, [&](const Row&) { answer = true; });
  }
  return answer;
}

// A row that a local run lacks goes into an imported copy of that run.
void ImportWriter::store_beside_local_run(const std::string& table, Bindings row) {
  const auto& key = run_tables().at(table);
  bool is_stored = false;
  database_.query(
      fmt::format("SELECT 1 FROM {} WHERE ({}) = ({})", table, join(key), placeholders(key.size())),
      {row.begin(), row.begin() + std::ssize(key)}, [&](const Row&) { is_stored = true; });
  if (is_stored) return;
  const auto original = std::get<std::string>(row.front());
  const auto copy = fingerprint("copy of " + original);
  if (stays_removed(copy)) return;
  if (!touched_runs_.contains(copy) && run_size(database_, copy).rows == 0) {
    database_.execute("PRAGMA defer_foreign_keys = ON");
    for (const auto& [name, columns] : run_tables()) {
      std::vector<std::string> others;
      database_.query("SELECT name FROM pragma_table_info(?) WHERE cid > 0", {name},
                      [&](const Row& column) { others.push_back(column.text("name")); });
      database_.execute(fmt::format("INSERT INTO {0} SELECT ?, {1} FROM {0} WHERE {2} = ?", name,
                                    join(others), columns.front()),
                        {copy, original});
    }
  }
  row.front() = copy;
  store_run_row(table, row);
}

void ImportWriter::store_run_row(const std::string& table, const Bindings& row) {
  auto& insert = inserts_[table];
  if (insert.empty()) {
    database_.execute("PRAGMA defer_foreign_keys = ON");
    insert = fmt::format("INSERT OR IGNORE INTO {} VALUES ({})", table, placeholders(row.size()));
  }
  if (database_.execute(insert, row) == 0) return;
  count_.has_changes = true;
  const auto& run_id = std::get<std::string>(row.front());
  if (touched_runs_.emplace(run_id, -1).second) mark_imported(run_id);
  if (table == "trials") {
    ++count_.new_results;
    digest(row);
  } else if (table == "runs") {
    constexpr std::size_t device_column = 5;
    new_runs_.emplace_back(run_id, std::get<std::string>(row[device_column]));
  } else if (table == "thresholds" || table == "lineups") {  // these need a new verification
    database_.execute("UPDATE imports SET imported_at = " + now_sql + " WHERE run_id = ?",
                      {run_id});
  }
}

// Builds the digest while a run's trials arrive. If they do not come together, finish() reads them
// back from the database.
void ImportWriter::digest(const Bindings& trial) {
  enum Column : std::uint8_t {
    run_id = 0,
    sequence = 1,
    configuration = 3,
    status = 4,
    time_ms = 9
  };
  const auto text = [&](Column column) -> auto& { return std::get<std::string>(trial[column]); };
  if (digest_ && digest_->run_id() != text(run_id)) close_digest();
  if (!digest_) digest_.emplace(text(run_id));
  const auto* time = std::get_if<double>(&trial[time_ms]);
  digest_->add(std::get<std::int64_t>(trial[sequence]), text(configuration),
               parse_status(text(status)), time != nullptr ? *time : 0);
}

void ImportWriter::close_digest() {
  if (!digest_) return;
  touched_runs_[digest_->run_id()] = digest_->trials();
  store_digest(database_, std::move(*digest_).finish());
  digest_.reset();
}

void ImportWriter::finish() {
  rows_.drain();
  close_digest();
  for (const auto& [id, device] : new_runs_) {
    if (const auto renamed = renamed_devices_.find(device); renamed != renamed_devices_.end())
      database_.execute("UPDATE runs SET device_id = ? WHERE id = ?", {renamed->second, id});
  }
  for (const auto& [id, digested] : touched_runs_) {
    std::optional<std::int64_t> trials;
    database_.query(
        "SELECT (SELECT count(*) FROM trials WHERE run_id = r.id) AS trials "
        "FROM runs r JOIN devices d ON d.id = r.device_id WHERE r.id = ?",
        {id}, [&](const Row& row) { trials = row.integer("trials"); });
    if (!trials) throw InputError(fmt::format("the run {}, or its device, is missing", id));
    if (trials != digested) store_digest(database_, digest_trials(database_, id));
  }
}

}  // namespace tuner::db
