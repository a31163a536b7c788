// Kernel Tuner's cache files.
#pragma once

#include <filesystem>

#include "tuner/recording.hpp"

namespace tuner::db {

// Plain or gzipped, and also as an interrupted run leaves it. Throws InputError.
Recording read_kernel_tuner_cache(const std::filesystem::path& path);

}  // namespace tuner::db
