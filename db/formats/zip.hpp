#pragma once

#include <filesystem>

namespace tuner::db {

// Packs the folder's files. Throws JobError.
void zip_folder(const std::filesystem::path& folder, const std::filesystem::path& zip);

}  // namespace tuner::db
