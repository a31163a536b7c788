// The calls that a job covers if no sizes are given, from configs/spreads/.
#pragma once

#include "tuner/core/device.hpp"
#include "tuner/job/domain.hpp"

namespace tuner::kernels::clblast {

// For a family of routines, or for a kernel that leads none. It is empty if there is no such file.
std::vector<WeightedShape> spread_of(const std::string& name, const Device& device);

}  // namespace tuner::kernels::clblast
