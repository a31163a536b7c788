// Devices and kernels, as the commands and the server list them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "kernels/kernel.hpp"

namespace tuner::app {

std::vector<int> precisions_of(const Device& device);
std::vector<int> precisions_of(const kernels::Kernel& kernel);

nlohmann::json device_json(const Device& device);
nlohmann::json kernels_json();

}  // namespace tuner::app
