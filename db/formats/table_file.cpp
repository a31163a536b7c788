#include "db/formats/table_file.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/error.hpp"
#include "tuner/files.hpp"
#include "tuner/text.hpp"

namespace tuner::db {
namespace {

constexpr std::string_view separators = ",;\t| ";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct Line {
  int number = 1;
  std::vector<std::string> cells;
};

std::vector<Line> split(std::string_view text, char separator) {
  struct State {
    bool skips_empty;  // spaces that align columns
    Line open;
    std::vector<Line> lines;
  } state{separator == ' '};
  const auto end_cell = [](void* start, std::size_t size, void* data) {
    auto& [skips_empty, open, lines] = *static_cast<State*>(data);
    auto cell = trimmed({static_cast<const char*>(start), size});
    if (!cell.empty() || !skips_empty) open.cells.push_back(std::move(cell));
  };
  const auto end_row = [](int /*terminator*/, void* data) {
    auto& [skips_empty, open, lines] = *static_cast<State*>(data);
    lines.push_back({open.number, std::exchange(open.cells, {})});
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  for (std::size_t i = 0; i < text.size(); ++i) {
    csv_parse(&parser, &text[i], 1, end_cell, end_row, &state);
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n")))
      ++state.open.number;
  }
  csv_fini(&parser, end_cell, end_row, &state);
  csv_free(&parser);
  return std::move(state.lines);
}

// From the header on.
std::vector<Line> find_table(std::string_view text, const ColumnFinder& find_column) {
  std::vector<Line> table;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best{0, 0};
  for (const char separator : separators) {
    const auto lines = split(text, separator);
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      const auto known = std::ranges::count_if(
          line->cells, [&](const auto& cell) { return find_column(cell).has_value(); });
      const std::pair merit(known, known - std::ssize(line->cells));
      if (known == 0 || merit <= best) continue;
      best = merit;
      table.assign(line, lines.end());
    }
  }
  return table;
}

TableFile::Row read_row(const std::filesystem::path& path, int number,
                        const std::vector<std::string>& cells,
                        const std::vector<std::optional<std::string>>& places) {
  TableFile::Row row{number};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    if (i >= places.size()) {
      throw InputError(fmt::format("{}, line {}: it has {} cells, and the header has {}",
                                   path.string(), number, cells.size(), places.size()));
    }
    if (places[i]) row.cells[*places[i]] = cells[i];
  }
  return row;
}

}  // namespace

TableFile read_table_file(const std::filesystem::path& path, const ColumnFinder& find_column) {
  auto text = read_file(path);
  if (text.find('\0') != std::string::npos) {
    throw InputError(
        path.string() +
        " is not text in UTF-8; it may be UTF-16, or a workbook. Save it as CSV UTF-8");
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  const auto lines = find_table(text, find_column);
  TableFile table;
  if (lines.empty()) return table;

  const auto& header = lines.front();
  std::vector<std::optional<std::string>> places;
  for (const auto& heading : header.cells) {
    const auto& column = places.emplace_back(find_column(heading));
    if (column && std::ranges::count(table.columns, *column) > 0) {
      throw InputError(fmt::format("{}, line {}: the column {} is there twice", path.string(),
                                   header.number, *column));
    }
    if (!heading.empty())
      (column ? table.columns : table.unknown_columns).push_back(column.value_or(heading));
  }
  for (const auto& [number, cells] : lines) {
    if (cells.empty() || cells == header.cells || cells.front().starts_with('#')) continue;
    auto row = read_row(path, number, cells, places);
    // A row in another separator is one cell, which may well fall into a column that nobody reads.
    const bool is_blank = row.cells.empty() && (cells.size() > 1 || cells.front().empty());
    if (!is_blank) table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace tuner::db
