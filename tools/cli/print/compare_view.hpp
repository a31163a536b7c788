// How `compare` prints.
#pragma once

#include "tools/app/compare.hpp"

namespace tuner::cli {

void print_comparisons(const std::vector<app::ComparedProblem>& problems, bool as_markdown);
void print_comparisons_csv(const std::vector<app::ComparedProblem>& problems);
void print_comparisons_json(const std::vector<app::ComparedProblem>& problems);

// What follows is for these three.

// Each column's device, and whatever else tells it from the others.
std::vector<std::string> column_labels(const db::Comparison& comparison);

// A column's time over the fastest column's; absent where times cannot be compared.
std::vector<std::optional<double>> time_ratios(const db::Comparison& comparison);

// All of the winners' parameters, each with whether they differ in it.
std::map<std::string, bool> parameter_differences(const db::Comparison& comparison);

}  // namespace tuner::cli
