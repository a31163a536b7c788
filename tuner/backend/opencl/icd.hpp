// The drivers that the ICD loader is told to load. The loader passes over one that fails in
// silence, so each is loaded again here to learn the cause. For workers only.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tuner::opencl {

struct IcdEntry {
  std::string origin;  // its .icd file, or the variable that names it
  std::string library;
  std::string fault;  // empty if it loads and offers a platform
};

// A folder of .icd files, one such file, or a library. `root` is where etc/ is.
std::filesystem::path driver_list(const std::filesystem::path& root);

std::vector<IcdEntry> listed_drivers(const std::filesystem::path& root);

std::string environment_value(const char* name);  // empty if it is not set

}  // namespace tuner::opencl
