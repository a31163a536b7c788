#include "tools/app/suites/against.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/formats/table_file.hpp"
#include "db/import.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app::bench {
namespace {

// A spread is half an interquartile range. Two of each side is about 1.35 standard deviations of
// single runs, and far more of their medians.
constexpr double spreads_of_noise = 2;

using Cells = std::map<std::string, std::string>;

// The latest first.
std::vector<db::StoredRun> runs_of(const Suite& suite, const db::Database& database) {
  auto runs = db::stored_runs(database);
  std::erase_if(
      runs, [&](const db::StoredRun& run) { return run.subject.problem != stored_problem(suite); });
  return runs;
}

Timings from_database(const std::string& run, const Suite& suite, const Device& device,
                      const db::Database& database) {
  auto runs = runs_of(suite, database);
  std::string choices;
  for (const auto& each : runs)
    choices += fmt::format("\n  {}  {}  {}", each.id, each.started_at, each.subject.device.name);
  std::erase_if(runs, [&](const db::StoredRun& each) {
    return run == "last" ? each.subject.device.model() != device.model()
                         : !each.id.starts_with(run);
  });
  if (runs.empty() || (runs.size() > 1 && run != "last")) {
    throw InputError(
        fmt::format("--against: '{}' is no file, and names no one run of {} in {}{}", run,
                    suite.name + (suite.runner == "rng" ? " with these sizes" : ""),
                    database.path().string(), choices.empty() ? "" : "; there are:" + choices));
  }
  Timings timings;
  for (const auto& each : runs) {
    bool got_slower = false;
    database.query("SELECT 1 FROM trials WHERE run_id = ? AND status = ?",
                   {each.id, std::string(to_text(slowdown_status))},
                   [&](const db::Row&) { got_slower = true; });
    if (run != "last" || !got_slower) timings.merge(stored_timings(database, each.id));
  }
  return timings;
}

Timings from_export(const std::string& path, const Suite& suite) {
  const TemporaryFile place;
  db::Database database(place.path(), db::Access::write);
  db::import_path(database, path, {}, [](const db::ImportedFile& file) {
    if (file.outcome == db::ImportedFile::Outcome::refused)
      throw InputError(file.name + ": " + file.detail);
  });
  const auto runs = runs_of(suite, database);
  return runs.empty() ? Timings() : stored_timings(database, runs.front().id);
}

Timings from_report(const Json& report, const Suite& suite) {
  Timings timings;
  for (const auto& item : report.at("cases")) {
    const auto same =
        std::ranges::find(suite.cases, item.at("name").get<std::string>(), &Case::function);
    if (same != suite.cases.end() && item.value("arguments", same->arguments) != same->arguments)
      continue;
    for (const auto& [column, cell] : item.at("results").items()) {
      if (!cell.at("time_ms").is_null())
        timings[{item.at("name"), column}] = {cell.at("time_ms"), cell.value("spread", 0.0)};
    }
  }
  return timings;
}

// rocsolver-bench calls the batch count "batch_c".
bool is_row_of(const Cells& cells, const Case& item) {
  auto wanted = item.arguments;
  wanted["function"] = item.function;
  if (item.precision != Precision::unstated)
    wanted["precision"] = std::string{letter(item.precision)};
  if (wanted.contains("batch_count")) wanted["batch_c"] = wanted["batch_count"];
  return std::ranges::all_of(wanted, [&](const auto& field) {
    const auto cell = cells.find(field.first);
    if (cell == cells.end()) return field.first != "function";
    const auto wanted_text = lower_case(to_text(field.second));
    return lower_case(cell->second) == wanted_text || cell->second == wanted_text + ".0";
  });
}

double number_in(const db::TableFile::Row& row, const std::string& column,
                 const std::string& path) {
  if (!row.cells.contains(column)) return 0;
  auto text = row.cells.at(column);
  const auto comma = text.find(',');  // a decimal one, unless it may mark thousands
  if (comma != std::string::npos && (text.size() - comma != 4 || text[0] == '0')) text[comma] = '.';
  if (const auto value = parse_number<double>(text)) return *value;
  throw InputError(fmt::format("{}, line {}: {} is '{}', which is no number", path, row.line,
                               column, row.cells.at(column)));
}

Timings from_csv(const std::string& path, const Suite& suite) {
  const db::TableFile table(path, [](const std::string& heading) {
    auto name = lower_case(heading);
    std::ranges::replace(name, ' ', '_');
    const bool is_known = (name.size() == 1 && !parse_number<int>(name)) || name == "function" ||
                          name == "precision" || name.find('_') != std::string::npos;
    return is_known ? std::optional(name) : std::nullopt;
  });
  std::map<const Case*, db::TableFile::Row> rows;  // the first of each
  table.for_each_row([&](const db::TableFile::Row& row) {
    for (const auto& item : suite.cases) {
      if (!rows.contains(&item) && is_row_of(row.cells, item)) rows.emplace(&item, row);
    }
  });
  Timings timings;
  for (const auto& item : suite.cases) {
    if (!rows.contains(&item)) continue;
    const auto* row = &rows.at(&item);
    const auto number = [&](const std::string& name) { return number_in(*row, name, path); };
    for (const auto& [name, text] : row->cells) {
      const auto column = name.substr(0, name.rfind('_'));
      if (name.ends_with("_ms"))
        timings[{item.name(), column}] = {number(name), number(column + "_spread")};
      if (name.starts_with("gpu_time"))
        timings[{item.name(), client_column}] = {number(name) / 1000};
    }
  }
  return timings;
}

Timings from_file(const std::string& path, const Suite& suite) {
  if (lower_case(path).ends_with(".csv")) return from_csv(path, suite);
  if (std::filesystem::file_size(path) > largest_text_file) {  // an export is read as a stream
    auto timings = from_export(path, suite);
    if (!timings.empty()) return timings;
  }
  const auto text = read_file(path);
  const auto content = Json::accept(text) ? parse_json(text, path) : Json();
  try {
    return content.contains("cases") ? from_report(content, suite) : from_export(path, suite);
  } catch (const Json::exception& error) {
    throw InputError(path + " is no report of 'tuner bench': " + plain_reason(error));
  }
}

}  // namespace

Timings stored_timings(const db::Database& database, const std::string& run) {
  Timings timings;
  database.query("SELECT * FROM trials WHERE run_id = ? AND status = 'ok' AND purpose = 'search'",
                 {run}, [&](const db::Row& row) {
                   const Configuration key = Json::parse(row.text("configuration"));
                   const Cell cell{{.measurements = Json::parse(row.text("measurements"))}};
                   if (const auto timing = cell.timing();
                       timing && key.contains("case") && key.contains("column"))
                     timings[{to_text(key.at("case")), to_text(key.at("column"))}] = *timing;
                 });
  return timings;
}

Timings earlier_timings(const std::string& run, const Suite& suite, const Device& device,
                        const db::Database& database) {
  auto timings = std::filesystem::is_regular_file(run)
                     ? from_file(run, suite)
                     : from_database(run, suite, device, database);
  std::erase_if(timings, [](const auto& entry) { return !(entry.second.ms > 0); });
  const auto is_there = [&](const Case& item) {
    const auto next = timings.lower_bound({item.name(), ""});
    return next != timings.end() && next->first.first == item.name();
  };
  if (std::ranges::none_of(suite.cases, is_there))
    throw InputError(
        fmt::format("--against: {} has a time for none of these cases of {}", run, suite.name));
  return timings;
}

bool is_slowdown(const Timing& before, const Timing& now, double threshold, double jitter_ms) {
  const double noise_ms = spreads_of_noise * (before.spread + now.spread) * before.ms;
  return now.ms - before.ms > std::max({threshold * before.ms, noise_ms, jitter_ms});
}

}  // namespace tuner::app::bench
