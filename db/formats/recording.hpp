// Files that hold a fully measured space.
#pragma once

#include <filesystem>

#include "tuner/recording.hpp"

namespace tuner::db {

// Kernel Tuner's cache, also as an interrupted run leaves it, or T4 results; plain or gzipped.
// Throws InputError.
Recording read_recording(const std::filesystem::path& path);

}  // namespace tuner::db
