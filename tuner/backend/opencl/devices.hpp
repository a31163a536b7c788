#pragma once

#include "tuner/core/device.hpp"

namespace tuner::opencl {

// Loads every driver into this process.
Inventory take_inventory();

}  // namespace tuner::opencl
