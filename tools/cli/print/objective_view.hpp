// What a summary shows of metrics and of an objective.
#pragma once

#include "tools/app/tune/summary.hpp"
#include "tools/cli/print/table.hpp"

namespace tuner::cli {

// For the table of the current and the best parameters.
Table metric_rows(const TuningResult& result);

// Empty if the objective is the time.
std::string gain_sentence(const app::Summary& summary);

void print_energy_front(const TuningResult& result);  // if it has one

}  // namespace tuner::cli
