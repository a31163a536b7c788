#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/queries.hpp"

namespace tuner::cli {

// Throws InputError if the folder cannot be made or written.
void require_output_folder(const std::filesystem::path& folder);

// Writes CLBlast's files for one device's winners, of one size per kernel and precision, and tells
// the user what it leaves out. Returns the files' paths.
std::vector<std::string> export_for_clblast(const db::Database& database,
                                            const std::vector<db::Winner>& winners,
                                            const std::filesystem::path& folder);

}  // namespace tuner::cli
