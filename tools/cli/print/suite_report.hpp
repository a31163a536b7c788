// A suite's results as a table and as JSON.
#pragma once

#include "tools/app/suites/suite_run.hpp"

namespace tuner::cli::bench {

using namespace app::bench;

// A case is shown by its rate, or without one by its time.
std::string unit_of(const Row& row);
double figure_of(const Row& row, const Timing& timing);
Fields rates_of(const Row& row, const std::optional<Timing>& timing);  // a generator's

void print_report(const SuiteReport& report);
std::string report_json(const SuiteReport& report);

}  // namespace tuner::cli::bench
