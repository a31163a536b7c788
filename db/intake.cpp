#include "db/intake.hpp"

#include <fmt/core.h>

#include "db/digest.hpp"
#include "db/run_record.hpp"
#include "tuner/error.hpp"
#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

// The same however the file is spaced or ordered.
std::string content_id(const Sheet& sheet) {
  const auto& table = sheet.results;
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const auto outcome = is_failure(table.status(row)) ? std::string(to_text(table.status(row)))
                                                       : fmt::format("{}", table.time_ms(row));
    sum += stable_hash(outcome + table.configuration_json(row));
  }
  return fingerprint(fmt::format("{} {}", sheet.identity, sum));
}

// A list in braces would copy them.
template <typename... Values>
Bindings moved_into_bindings(Values&&... values) {
  Bindings bindings;
  bindings.reserve(sizeof...(values));
  (bindings.emplace_back(std::forward<Values>(values)), ...);
  return bindings;
}

Sample sample(const Sheet& sheet, double time_ms) {
  return {sheet.clock == Clock::device ? time_ms : 0, time_ms};
}

std::optional<Standing> winner_of(const Sheet& sheet) {
  const auto& table = sheet.results;
  // A file's times are rounded, so the set that it names settles a tie; its order does not.
  const auto precedence = [&](std::size_t row) {
    const bool is_named =
        overlay(sheet.named_winner, table.configuration(row)) == sheet.named_winner;
    return std::pair(!is_named, table.configuration(row));
  };
  std::optional<std::size_t> best;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (is_failure(table.status(row)) || (best && table.time_ms(row) > table.time_ms(*best)))
      continue;
    if (!best || table.time_ms(row) < table.time_ms(*best) || precedence(row) < precedence(*best))
      best = row;
  }
  if (!best) return std::nullopt;
  auto set = table.configuration(*best);
  if (overlay(sheet.named_winner, set) == sheet.named_winner)
    set = sheet.named_winner;  // both stages
  return Standing{.configuration = set,
                  .clock = sheet.clock,
                  .time_ms = table.time_ms(*best),
                  .samples = {sample(sheet, table.time_ms(*best))}};
}

RunInfo run_info(const Sheet& sheet) {
  return {.command = "import",
          .subject = {sheet.device, {}, sheet.problem},
          .settings = {{"format", sheet.format}},
          .boot_id = ""};
}

}  // namespace

void Intake::mark(const std::string& run_id) {
  count_.has_news = true;
  database_.execute("INSERT OR IGNORE INTO imports VALUES (?, ?, " + now_sql + ")",
                    {run_id, source_});
}

void Intake::add_sheet(const Sheet& sheet) {
  rows_.drain();
  count_.results += std::ssize(sheet.results);
  auto digesting = std::async(std::launch::async, [&] { return make_digest(sheet.results); });
  const auto id = content_id(sheet);
  if (!insert_run(database_, id, run_info(sheet))) return;
  count_.new_results += std::ssize(sheet.results);
  mark(id);
  add_trials(id, sheet);
  auto digest = digesting.get();
  digest.run_id = id;
  store_digest(database_, digest);
  if (const auto winner = winner_of(sheet)) {
    insert_final(database_, id, 0, {*winner});
    if (sheet.is_one_stage && winner->configuration.size() == 1) join_stages(sheet, *winner);
  }
}

void Intake::add_trials(const std::string& run_id, const Sheet& sheet) {
  static const std::string insert =
      "INSERT INTO trials VALUES (?, ?, 'search', ?, ?, ?, 0, 0, 0, ?, ?)";
  const auto& table = sheet.results;
  const auto trial = [&](std::size_t row, const char* cause, Binding time_ms,
                         std::string measurements) {
    return moved_into_bindings(run_id, static_cast<std::int64_t>(row),
                               table.configuration_json(row),
                               std::string(to_text(table.status(row))), cause, std::move(time_ms),
                               std::move(measurements));
  };
  Conveyor<Bindings> trials([&](const Bindings& values) { database_.execute(insert, values); });
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (is_failure(table.status(row))) {
      trials.add(trial(row, "as its tuner reported", nullptr, "[]"));
      continue;
    }
    const auto [device_ms, host_ms] = sample(sheet, table.time_ms(row));
    trials.add(trial(row, "", host_ms,
                     fmt::format(R"([{{"samples":[[{},{}]],"scratch_bytes":0,"shape":{{}}}}])",
                                 device_ms, host_ms)));
  }
  trials.drain();
}

// The two stages' winners make one set, which gets a run of its own.
void Intake::join_stages(const Sheet& sheet, const Standing& stage) {
  const auto info = run_info(sheet);
  std::vector<Standing> joined;
  database_.query("SELECT configuration, time_ms FROM finals WHERE run_id IN (SELECT id FROM (" +
                      runs_of_subject + "))",
                  subject_bindings(info.subject), [&](const Row& row) {
                    const Configuration other = Json::parse(row.text("configuration"));
                    if (other.size() != 1 || stage.configuration.contains(other.begin()->first))
                      return;
                    const double time_ms = stage.time_ms + row.real("time_ms");
                    joined.push_back({.configuration = overlay(stage.configuration, other),
                                      .clock = stage.clock,
                                      .time_ms = time_ms,
                                      .samples = {sample(sheet, time_ms)}});
                  });
  for (const auto& standing : joined) {
    const auto id =
        fingerprint(fmt::format("{} {} {} {}", sheet.device.id(), to_text(sheet.problem),
                                to_text(standing.configuration), standing.time_ms));
    if (!insert_run(database_, id, info)) continue;
    mark(id);
    insert_final(database_, id, 0, {standing});
  }
}

void Intake::add_row(const std::string& table, Bindings row) { rows_.add({table, std::move(row)}); }

void Intake::store(const TableRow& table_row) {
  const auto& [table, row] = table_row;
  auto& insert = inserts_[table];
  if (insert.empty()) {
    database_.execute("PRAGMA defer_foreign_keys = ON");
    insert = fmt::format("INSERT OR IGNORE INTO {} VALUES ({})", table,
                         join(std::vector<std::string>(row.size(), "?")));
  }
  const bool is_new = database_.execute(insert, row) > 0;
  if (table == "trials") {
    ++count_.results;
    count_.new_results += is_new ? 1 : 0;
  }
  if (!is_new || table == "devices") return;
  count_.has_news = true;
  const auto& run_id = std::get<std::string>(row.front());
  // Also a run of this machine, or else a file could add a verification to it.
  if (touched_runs_.emplace(run_id, -1).second) mark(run_id);
  if (table == "trials") digest(row);
}

// A run's trials mostly come all at once, which saves reading them back.
void Intake::digest(const Bindings& trial) {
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

void Intake::close_digest() {
  if (!digest_) return;
  touched_runs_[digest_->run_id()] = digest_->trials();
  store_digest(database_, std::move(*digest_).finish());
  digest_.reset();
}

void Intake::finish() {
  rows_.drain();
  close_digest();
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
