// A card's energy counter, through NVIDIA's management library. Nothing here changes the card.
#pragma once

#include <functional>

#include "tuner/core/device.hpp"

namespace tuner::nvml {

// The function gives the joules that the whole board has used, and any thread may call it. It and
// this one throw DeviceError, which says why there is no reading.
std::function<double()> energy_counter(const Device& device);

}  // namespace tuner::nvml
