#include "tuner/backend/nvml.hpp"

#include <fmt/core.h>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/shared_library.hpp"

namespace tuner::nvml {
namespace {

template <typename... Arguments>
void call(const char* function, Arguments... arguments) {
  static const SharedLibrary library({"libnvidia-ml.so.1"}, "nvmlDeviceGetTotalEnergyConsumption");
  if (!library) throw DeviceError("NVML's library, libnvidia-ml.so.1, is missing");
  if (const int status = library.call<int>(function, arguments...); status != 0)
    throw DeviceError(fmt::format("{} returned '{}'", function,
                                  library.call<const char*>("nvmlErrorString", status)));
}

}  // namespace

std::function<double()> energy_counter(const Device& device) {
  if (device.nvidia_sm.empty()) throw DeviceError("only NVIDIA's GPUs can be metered");
  if (device.uuid.empty()) throw DeviceError("its driver reports no UUID");
  auto uuid = device.uuid;
  for (const std::size_t dash : {20U, 16U, 12U, 8U}) uuid.insert(dash, "-");
  void* card = nullptr;
  call("nvmlInit_v2");
  call("nvmlDeviceGetHandleByUUID", ("GPU-" + uuid).c_str(), &card);
  const auto joules = [card] {
    unsigned long long millijoules = 0;
    call("nvmlDeviceGetTotalEnergyConsumption", card, &millijoules);
    return static_cast<double>(millijoules) / 1000;
  };
  joules();  // cards before Volta have no counter
  return joules;
}

}  // namespace tuner::nvml
