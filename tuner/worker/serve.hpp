// The worker's side: obeys orders until the parent goes away.
#pragma once

#include <functional>
#include <memory>

#include "tuner/device.hpp"
#include "tuner/problem.hpp"
#include "tuner/workload.hpp"

namespace tuner {

struct WorkerServices {
  std::function<Inventory()> list_devices;
  std::function<std::unique_ptr<Workload>(int device, const Problem&)> make_workload;
};

// Ends the process without running any destructor: some drivers crash at teardown.
[[noreturn]] void serve(const WorkerServices& services);

}  // namespace tuner
