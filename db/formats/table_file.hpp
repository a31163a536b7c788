// A table as people type it, or save it from a spreadsheet.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tuner::db {

// The column that a heading stands for, if any.
using ColumnFinder = std::function<std::optional<std::string>(const std::string& heading)>;

// The header is the first line with most known headings near the file's beginning, and decides the
// separator. What stands above it is skipped, and so are blank rows, rows that begin with # and
// repeats of the header. No header gives no columns. Its functions throw InputError.
class TableFile {
 public:
  struct Row {
    int line = 0;
    std::map<std::string, std::string> cells;  // by column, without the empty ones
    std::vector<std::pair<std::string, std::string>> unknown_cells;  // each after its heading
  };

  TableFile(const std::filesystem::path& path, const ColumnFinder& find_column);

  void for_each_row(const std::function<void(Row)>& visit) const;

  std::vector<std::string> columns;
  std::vector<std::string> unknown_columns;

 private:
  void find_header(const ColumnFinder& find_column);
  [[noreturn]] void fail(int line, const std::string& cause) const;

  std::filesystem::path path_;
  std::string text_;
  char separator_ = ',';
  int header_line_ = 0;
  std::vector<std::string> header_;
  std::vector<std::optional<std::string>> places_;  // the column of each heading
};

}  // namespace tuner::db
