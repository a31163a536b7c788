// The result files of CLBlast's own tuners, which its database script and its clients read.
//
// The clients scan lines and do not parse JSON, so the layout is fixed down to the indentation. The
// script takes a file's lowest time and ignores `best_parameters`, so every other result is written
// as slower than the verified winner, if only by the last digit.
#pragma once

#include <string>
#include <vector>

#include "db/formats/clblast_families.hpp"
#include "db/queries.hpp"

namespace tuner::db {

struct ExportedFile {
  std::string name;
  std::string content;
};

// `family` includes its suffix, as in "xgemm_1".
std::string clblast_file_name(const std::string& family, Precision precision);

// Whether it is a complete set for one of CLBlast's kernels.
bool has_clblast_files(const Winner& winner);

// Of the trials, only those that were right and fully timed are written. Where the stock tuner
// writes several files that its script pools, one stands for all, unless `every_stock_file`.
std::vector<ExportedFile> clblast_files(const Winner& winner, const std::vector<Trial>& trials,
                                        bool every_stock_file = false);

// For a winner that has a threshold.
ExportedFile clblast_threshold_file(const Winner& winner);

}  // namespace tuner::db
