#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tuner {

// Throws InputError.
std::string read_file(const std::filesystem::path& path);

// The file appears whole or not at all. Throws JobError.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace tuner
