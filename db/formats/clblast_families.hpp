// How CLBlast's result files name kernels and devices.
#pragma once

#include <string>
#include <vector>

#include "tuner/core/device.hpp"

namespace tuner::db {

// One file of a family.
struct ClblastPart {
  std::string suffix;  // of `kernel_family`
  std::string kernel;
  std::string parameter;  // if its results have only one parameter; else empty
};

// The files of one kernel. `name` is also our name for that kernel.
struct ClblastFamily {
  std::string name;
  std::vector<ClblastPart> parts;
  std::vector<std::string> arguments;       // in the file's order, without "arg_"
  std::vector<std::string> other_suffixes;  // of files that CLBlast's script pools with the first
  bool is_routine = false;                  // these files have another order of fields
};

const ClblastFamily* clblast_family(const std::string& name);

struct ClblastDeviceNames {
  std::string vendor;
  std::string architecture;
  std::string name;
};

// As the library forms them to look a device up.
ClblastDeviceNames clblast_names(const Device& device);

// Completes what a file says of a device, so that clblast_names() gives these again.
Device with_clblast_names(Device device, const ClblastDeviceNames& names);

}  // namespace tuner::db
