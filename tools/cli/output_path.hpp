// Checks of --output before any work is done. Both throw InputError.
#pragma once

#include <filesystem>

namespace tuner::cli {

void require_output_folder(const std::filesystem::path& folder);
void require_output_file(const std::filesystem::path& path);

}  // namespace tuner::cli
