// Checks of --output before any work is done. All throw InputError.
#pragma once

#include <filesystem>

namespace tuner::cli {

void require_output_folder(const std::filesystem::path& folder);
void require_output_file(const std::filesystem::path& path);

// `what` names the other file.
void require_other_than(const std::filesystem::path& path, const std::filesystem::path& other,
                        const std::string& what);

}  // namespace tuner::cli
