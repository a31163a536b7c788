#include "db/formats/csv.hpp"

#include <iomanip>
#include <ostream>
#include <set>

#include "db/formats/format.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

const std::vector<std::string> fixed_columns{
    "device",  "driver", "library", "kernel",  "precision", "problem",  "run",    "imported",
    "purpose", "status", "cause",   "time_ms", "is_winner", "verified", "warning"};

std::set<std::string> parameter_names(const Database& database,
                                      const std::vector<StoredRun>& runs) {
  std::set<std::string> names;
  for (const auto& run : runs) {
    database.query("SELECT DISTINCT key FROM trials, json_each(configuration) WHERE run_id = ?",
                   {run.id}, [&](const Row& row) { names.insert(row.text("key")); });
  }
  return names;
}

// A row for each trial, with a column for each parameter that any of them has.
void write_csv(std::ostream& out, const ExportedRuns& chosen) {
  const auto& database = chosen.database;
  const auto names = parameter_names(database, chosen.runs);
  std::vector<Value> header(fixed_columns.begin(), fixed_columns.end());
  for (const auto& name : names) {
    const bool is_taken = std::ranges::find(fixed_columns, name) != fixed_columns.end();
    header.emplace_back(is_taken ? "parameter " + name : name);
  }
  write_csv_row(out, header);

  std::map<std::string, Winner> named;
  for (auto& winner : winners(database, "", any_criterion))
    named.emplace(winner.run_id, std::move(winner));
  const Value blank = std::string();
  for (const auto& run : chosen.runs) {
    const auto& subject = run.subject;
    const auto& problem = subject.problem;
    const auto winner = named.find(run.id);
    database.query("SELECT * FROM trials WHERE run_id = ? ORDER BY sequence", {run.id},
                   [&](const Row& row) {
                     const Configuration set = Json::parse(row.text("configuration"));
                     const bool is_winner =
                         winner != named.end() && winner->second.standing.configuration == set;
                     std::vector<Value> cells{subject.device.name,
                                              subject.device.driver,
                                              subject.software.path,
                                              problem.kernel,
                                              problem.precision == Precision::unstated
                                                  ? blank
                                                  : std::int64_t{number(problem.precision)},
                                              describe_shape(problem.arguments),
                                              run.id,
                                              run.is_imported,
                                              row.text("purpose"),
                                              row.text("status"),
                                              cause_without_log(row),
                                              row.is_null("time_ms") ? blank : row.real("time_ms"),
                                              is_winner,
                                              is_winner && winner->second.verified,
                                              chosen.warn(problem, set)};
                     for (const auto& name : names)
                       cells.push_back(set.contains(name) ? set.at(name) : blank);
                     write_csv_row(out, cells);
                   });
  }
}

const RegisteredFormat registered_csv(40, {.name = "csv", .write_runs = write_csv});

}  // namespace

void write_csv_row(std::ostream& out, const std::vector<Value>& cells) {
  const char* separator = "";
  for (const auto& cell : cells) {
    out << std::exchange(separator, ",");
    auto text = to_text(cell);
    if (std::holds_alternative<std::string>(cell) && text.find_first_of("=+-@\t\r") == 0)
      text.insert(0, "'");
    if (text.find_first_of(",;\"\t\r\n") == std::string::npos) {
      out << text;
    } else {
      out << std::quoted(text, '"', '"');
    }
  }
  out << '\n';
}

}  // namespace tuner::db
