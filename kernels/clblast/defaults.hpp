// The parameters that the installed CLBlast has for a device, which need not be present.
#pragma once

#include <string>

#include "tuner/core/device.hpp"

namespace tuner::kernels::clblast {

// It loads no driver. Throws std::runtime_error for a table that the library lacks, and in a
// shared library, which hides our definitions of OpenCL's functions.
Configuration default_parameters(const Device& device, Precision precision,
                                 const std::string& table);

}  // namespace tuner::kernels::clblast
