// The Khronos bindings, which are slow to compile: include this from source files only.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <vector>

#include "tuner/core/device.hpp"

namespace tuner::opencl {

struct Located {
  cl::Device device;
  int platform_index = 0;
  int index_in_platform = 0;
};

// In the order of Device::index.
std::vector<Located> all_devices();

Device describe(const Located& located, int index);

}  // namespace tuner::opencl
