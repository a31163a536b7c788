// The worker's side: obeys orders until the parent goes away.
#pragma once

#include <functional>
#include <memory>

#include "tuner/core/device.hpp"
#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner {

// In Installation::facts, if the objective needs a meter and the device has none: the cause.
inline constexpr const char* no_meter_fact = "no_meter";

struct WorkerServices {
  std::function<Inventory()> list_devices;
  std::function<std::unique_ptr<Executor>(const Device&, const Problem&)> make_executor;
  std::function<std::function<double()>(const Device&)> energy_counter;  // see nvml.hpp

  // Whether the latest executor's runs each begin with a flush of the cache, from now on.
  std::function<void(bool)> set_cold_cache = [](bool) {};
};

// Ends the process without running any destructor: some drivers crash at teardown.
[[noreturn]] void serve(const WorkerServices& services);

}  // namespace tuner
