// A suite's results as a table and as JSON.
#pragma once

#include "tools/app/suites/against.hpp"

namespace tuner::cli::bench {

struct Report {
  std::string suite;
  std::string run_id;
  std::string device;
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::optional<std::vector<Change>> changes;                // under --against
  std::vector<std::pair<std::string, std::string>> skipped;  // whole cases, and why
};

// A case is shown by its rate, or without one by its time.
std::string unit_of(const Row& row);
double figure_of(const Row& row, const Timing& timing);
Fields rates_of(const Row& row, const std::optional<Timing>& timing);  // a generator's

void print_report(const Report& report);
std::string report_json(const Report& report);

}  // namespace tuner::cli::bench
