// Files that hold a fully measured space.
#pragma once

#include <filesystem>

#include "db/formats/objective.hpp"
#include "tuner/search/measured_space.hpp"

namespace tuner::db {

struct MeasuredSpaceFile {
  MeasuredSpace space;
  std::string objective = "time";
  double optimum = 0;     // the best value of the objective
  double optimum_ms = 0;  // the time of that configuration
};

// Reads a file of Kernel Tuner (even a cut-off one), T4, KTT or CLTune, which may be compressed.
// `chosen` overrules the file's objective. Throws InputError.
MeasuredSpaceFile read_measured_space(const std::filesystem::path& path,
                                      const std::optional<Objective>& chosen = {});

}  // namespace tuner::db
