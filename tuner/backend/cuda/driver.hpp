// CUDA's driver interface. It is loaded at run time, and so only in workers.
#pragma once

#include "tuner/backend/shared_library.hpp"
#include "tuner/core/device.hpp"

namespace tuner::cuda {

const SharedLibrary& driver();  // false if it is not installed

// Throws DeviceError.
void require(int status, const char* function);

template <typename... Arguments>
void call(const char* function, Arguments... arguments) {
  require(driver().call<int>(function, arguments...), function);
}

// The numbers of CUdevice_attribute. Those of y and z follow those of x.
enum class Attribute {
  threads_per_block = 1,
  block_x = 2,
  grid_x = 5,
  shared_bytes = 8,
  clock_khz = 13,
  multiprocessors = 16,
  capability_major = 75,
  capability_minor = 76,
  most_shared_bytes = 97,  // for a kernel that asks for them
};

int attribute(int card, Attribute which, int axis = 0);

int driver_version();  // 13000 for CUDA 13.0

// Appends the cards that OpenCL has not listed, so that no device's number changes.
void add_cards(Inventory& inventory);

// Makes the card's primary context this thread's, and returns the card. Throws DeviceError.
int open_card(const Device& device);

}  // namespace tuner::cuda
