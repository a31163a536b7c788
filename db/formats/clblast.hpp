// The result files of CLBlast's own tuners, which its database script and its clients read.
//
// The clients scan lines and do not parse JSON, so the layout is fixed down to the indentation. The
// script takes a file's lowest time and ignores `best_parameters`, so no result that would outrank
// the verified winner is written.
#pragma once

#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::db {

struct ClblastDeviceNames {
  std::string vendor;
  std::string architecture;
  std::string name;
};

// As the library forms them to look a device up.
ClblastDeviceNames clblast_names(const Device& device);

struct ExportedFile {
  std::string name;
  std::string content;
};

// The kernel's file, and the threshold's if the winner has one. Of the trials, only those that were
// right and fully timed are written.
std::vector<ExportedFile> clblast_files(const Winner& winner, const std::vector<Trial>& trials);

// Files of the stock tuner that CLBlast's script would pool with ours.
std::vector<std::string> clblast_rival_files(const Problem& problem);

}  // namespace tuner::db
