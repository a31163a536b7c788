// A table as people type it, or save it from a spreadsheet.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tuner::db {

struct TableFile {
  struct Row {
    int line = 0;
    std::map<std::string, std::string> cells;  // by column, without the empty ones
  };

  std::vector<std::string> columns;
  std::vector<std::string> unknown_columns;
  std::vector<Row> rows;
};

// The column that a heading stands for, if any.
using ColumnFinder = std::function<std::optional<std::string>(const std::string& heading)>;

// The header is the first line with most known headings, and decides the separator. What stands
// above it is skipped, and so are blank rows, rows that begin with # and repeats of the header. No
// header gives no columns. Throws InputError.
TableFile read_table_file(const std::filesystem::path& path, const ColumnFinder& find_column);

}  // namespace tuner::db
