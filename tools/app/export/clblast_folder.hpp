// Which winners go into a folder of CLBlast's files, and what the user is told about it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::app {

struct FolderOptions {
  bool as_stock = false;  // just the files that the stock tuners would write

  // The winners, even if they make calls wrong that are right under the library's defaults.
  bool unrestricted = false;
};

// Writes the files of one device's winners, of one size per kernel and precision, and tells the
// user what it leaves out. Returns the files' paths.
std::vector<std::string> export_for_clblast(const db::Database& database,
                                            std::vector<db::Winner> winners,
                                            const std::filesystem::path& folder,
                                            const FolderOptions& options);

}  // namespace tuner::app
