#include "db/formats/table_file.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

constexpr std::string_view separators = ",;\t| ";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// Several times the size of the longest trace.
constexpr std::size_t largest_table = 128'000'000;
constexpr std::size_t header_within_bytes = 100'000;
constexpr std::size_t most_cells_read = 10'000;  // of a line

struct Line {
  int number = 1;
  std::vector<std::string> cells;
};

template <typename Visit>
void for_each_line(std::string_view text, char separator, const Visit& visit) {
  struct State {
    bool skips_empty;  // spaces that align columns
    Line open;
    bool is_whole = false;
  } state{separator == ' '};
  const auto end_cell = [](void* start, std::size_t size, void* data) {
    auto& [skips_empty, open, is_whole] = *static_cast<State*>(data);
    auto cell = trimmed({static_cast<const char*>(start), size});
    if (cell.empty() && (skips_empty || open.cells.size() >= most_cells_read)) return;
    if (open.cells.size() <= most_cells_read) open.cells.push_back(std::move(cell));
  };
  const auto end_row = [](int /*terminator*/, void* data) {
    static_cast<State*>(data)->is_whole = true;
  };
  const auto visit_line = [&] {  // not in a callback: no exception may cross libcsv
    if (!std::exchange(state.is_whole, false)) return;
    visit(state.open);
    state.open.cells.clear();
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser, header_within_bytes);  // by which a cell's buffer grows
  for (std::size_t i = 0; i < text.size(); ++i) {
    csv_parse(&parser, &text[i], 1, end_cell, end_row, &state);
    visit_line();
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n")))
      ++state.open.number;
  }
  csv_fini(&parser, end_cell, end_row, &state);
  visit_line();
}

// A row of data, or a line such as "-m 32 -n 16", in which words may happen to be headings.
bool holds_values(const std::vector<std::string>& cells, const ColumnFinder& find_column) {
  const auto is_value = [](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789.,") == std::string::npos;
  };
  int named_values = 0;
  for (std::size_t i = 1; i < cells.size(); ++i)
    named_values += is_value(cells[i]) && find_column(cells[i - 1]) ? 1 : 0;
  return named_values > 1 || (cells.size() > 1 && is_value(cells[0]) && is_value(cells[1]));
}

// A spreadsheet's error, such as #DIV/0! or #N/A, is bad data and not a comment.
bool is_comment(const std::string& cell) {
  const bool is_error = cell == "#N/A" || (cell.find(' ') == std::string::npos &&
                                           (cell.ends_with('!') || cell.ends_with('?')));
  return cell.starts_with('#') && !is_error;
}

// Whether a row repeats the header. Its first cell may differ, as it can be a running number.
bool is_repeat(const std::vector<std::string>& cells, const std::vector<std::string>& header) {
  return cells == header || (header.size() > 2 && cells.size() == header.size() &&
                             std::equal(cells.begin() + 1, cells.end(), header.begin() + 1));
}

}  // namespace

TableFile::TableFile(const std::filesystem::path& path, const ColumnFinder& find_column)
    : path_(path), text_(read_file(path, largest_table)) {
  if (text_.find('\0') != std::string::npos) {
    throw InputError(
        path.string() +
        " is not text in UTF-8; it may be UTF-16, or a workbook. Save it as CSV UTF-8");
  }
  if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
  find_header(find_column);
  for (const auto& heading : header_) {
    const auto& column = places_.emplace_back(find_column(heading));
    if (column && std::ranges::count(columns, *column) > 0)
      fail(header_line_, "the column " + *column + " is there twice");
    if (!heading.empty()) (column ? columns : unknown_columns).push_back(column.value_or(heading));
  }
}

void TableFile::find_header(const ColumnFinder& find_column) {
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best{0, 0};
  for (const char separator : separators) {
    for_each_line(
        std::string_view(text_).substr(0, header_within_bytes), separator, [&](const Line& line) {
          const auto known = std::ranges::count_if(
              line.cells, [&](const auto& cell) { return find_column(cell).has_value(); });
          const std::pair merit(known, known - std::ssize(line.cells));
          if (known == 0 || merit <= best || holds_values(line.cells, find_column)) return;
          best = merit;
          separator_ = separator;
          header_line_ = line.number;
          header_ = line.cells;
        });
  }
}

void TableFile::for_each_row(const std::function<void(Row)>& visit) const {
  if (header_.empty()) return;
  for_each_line(text_, separator_, [&](const Line& line) {
    const auto& cells = line.cells;
    if (line.number <= header_line_ || cells.empty() || is_repeat(cells, header_) ||
        is_comment(cells.front()))
      return;
    Row row{line.number};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      if (i >= places_.size())
        fail(line.number,
             fmt::format("it has {} cells, and the header has {}", cells.size(), places_.size()));
      if (places_[i]) {
        row.cells[*places_[i]] = cells[i];
      } else {
        row.unknown_cells.emplace_back(header_[i], cells[i]);
      }
    }
    // A row in another separator is one cell, which may well fall into a column that nobody reads.
    const bool is_blank = row.cells.empty() && (cells.size() > 1 || cells.front().empty());
    if (!is_blank) visit(std::move(row));
  });
}

void TableFile::fail(int line, const std::string& cause) const {
  throw InputError(fmt::format("{}, line {}: {}", path_.string(), line, cause));
}

}  // namespace tuner::db
