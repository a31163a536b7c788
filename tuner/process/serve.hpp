// The worker's side: obeys orders until the parent goes away.
#pragma once

#include <functional>
#include <memory>

#include "tuner/core/device.hpp"
#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner {

struct WorkerServices {
  std::function<Inventory()> list_devices;
  std::function<std::unique_ptr<Executor>(int device, const Problem&)> make_executor;
};

// Ends the process without running any destructor: some drivers crash at teardown.
[[noreturn]] void serve(const WorkerServices& services);

}  // namespace tuner
