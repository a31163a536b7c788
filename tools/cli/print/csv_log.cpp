#include "tools/cli/print/csv_log.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "db/formats/csv.hpp"
#include "tools/cli/print/suite_report.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

namespace tuner::cli::bench {
namespace {

// Those of a client are what it printed, and none if it failed.
std::array<Fields, 2> fields_of(const Row& row, const std::vector<Column>& columns) {
  if (columns.front().key == client_column) {
    const auto& cell = row.cells.at(client_column);
    return {cell.arguments, cell.results};
  }
  Fields arguments;
  const auto& given = row.item.arguments;
  std::vector<std::string> names{"m", "n", "k", "trans_a", "trans_b"};
  if (columns.front().skips_slow_cases) names = {"m", "n", "batch_count"};
  if (row.work.items > 0)
    names = {"engine", "ordering", "distribution", "lambda", "dimensions", "n", "offset"};
  for (const auto& name : names) {
    if (!given.empty()) arguments.emplace_back(name, given.contains(name) ? given.at(name) : "");
  }
  Fields results{{"unit", unit_of(row)}};
  for (const auto& column : columns) {
    const auto cell = row.cells.find(column.key);
    const auto timing = cell == row.cells.end() ? std::nullopt : cell->second.timing();
    results.emplace_back(column.key, timing ? Value(figure_of(row, *timing)) : "");
    results.emplace_back(column.key + "_ms", timing ? Value(timing->ms) : "");
    results.emplace_back(column.key + "_spread", timing ? Value(timing->spread) : "");
    for (const auto& [name, rate] : rates_of(row, timing))
      results.emplace_back(column.key + "_" + name, rate);
  }
  return {arguments, results};
}

}  // namespace

CsvLog::CsvLog(app::Text path, const std::vector<Case>& cases, std::vector<Column> columns)
    : path_(std::move(path)),
      columns_(std::move(columns)),
      names_{{{"function", "precision"}, {}}} {
  for (const auto& item : cases) {
    if (!path_ && columns_.front().key == client_column) awaited_.insert(item.function);
  }
}

void CsvLog::add(const Row& row) {
  const auto& item = row.item;
  const auto fields = fields_of(row, columns_);
  NamedValues values{
      {"function", item.function},
      {"precision",
       item.precision == Precision::unstated ? "" : std::string{letter(item.precision)}}};
  for (std::size_t part = 0; part < fields.size(); ++part) {
    for (auto [name, value] : fields.at(part)) {
      while (!values.emplace(name, value).second) name += '_';
      if (std::ranges::count(names_[0], name) + std::ranges::count(names_[1], name) == 0)
        names_.at(part).push_back(name);
    }
  }
  if (!fields.back().empty()) rows_.push_back(std::move(values));
  awaited_.erase(item.function);
  if (path_ && is_stream(*path_)) return;  // it cannot be rewritten when a column is added
  if (awaited_.empty() && written_rows_ < rows_.size()) write();
}

void CsvLog::finish() {
  if (written_rows_ < rows_.size()) write();
}

std::string CsvLog::lines(bool with_header, std::size_t from) const {
  auto names = names_[0];
  names.insert(names.end(), names_[1].begin(), names_[1].end());
  std::ostringstream out;
  if (with_header) db::write_csv_row(out, {names.begin(), names.end()});
  for (const auto& row : std::span(rows_).subspan(from)) {
    std::vector<Value> cells;
    for (const auto& name : names) cells.push_back(row.contains(name) ? row.at(name) : "");
    db::write_csv_row(out, cells);
  }
  return out.str();
}

void CsvLog::write() {
  const auto count = names_[0].size() + names_[1].size();
  const bool has_grown = std::exchange(written_names_, count) != count;
  const auto from = std::exchange(written_rows_, rows_.size());
  if (!path_) {
    if (!(std::cout << lines(has_grown, from)).flush())
      throw JobError("cannot write to standard output");
  } else if (has_grown) {
    write_file(*path_, lines(true, 0));
  } else if (!(std::ofstream(*path_, std::ios::app) << lines(false, from)).flush()) {
    throw JobError("cannot write " + *path_);
  }
}

}  // namespace tuner::cli::bench
