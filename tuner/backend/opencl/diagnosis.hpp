// Explains why a GPU that the machine has, or a driver that it lists, gives no OpenCL device. It
// loads drivers, so it is for workers only.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/core/device.hpp"

namespace tuner::opencl {

struct Surroundings {
  bool has_nvidia_library = false;
  std::vector<std::string> empty_platforms;
  std::filesystem::path root = "/";  // where sys/, dev/ and etc/ are
};

bool has_nvidia_library();

// Each hint names a cause and how to mend it.
std::vector<std::string> diagnose(const std::vector<Device>& devices,
                                  const Surroundings& surroundings);

}  // namespace tuner::opencl
