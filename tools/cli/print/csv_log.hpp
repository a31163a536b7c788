// A suite's rows as CSV, each written as soon as it can be.
#pragma once

#include <set>

#include "tools/cli/print/suite_report.hpp"

namespace tuner::cli::bench {

class CsvLog {
 public:
  // Without a path it goes to standard output. That cannot be rewritten for a new column, so rows
  // are held until each of the cases' functions has had one.
  CsvLog(app::Text path, const std::vector<Case>& cases, std::vector<Column> columns);

  void add(const Row& row);
  void finish();

 private:
  [[nodiscard]] std::string lines(bool with_header, std::size_t from) const;
  void write();

  app::Text path_;
  std::vector<Column> columns_;
  std::set<std::string> awaited_;
  std::array<std::vector<std::string>, 2> names_;  // of the arguments and of the results
  std::vector<NamedValues> rows_;
  std::size_t written_rows_ = 0;
  std::size_t written_names_ = 0;
};

}  // namespace tuner::cli::bench
