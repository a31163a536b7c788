#include <fmt/core.h>
#include <sys/resource.h>
#include <algorithm>
#include <future>
#include "tools/app/tune/tune.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {
namespace {

constexpr int low_priority = 10;

TuneRequest request_for(TuneRequest request, const Device& device,
                        const std::vector<Device>& devices) {
  int part = 0;
  int parts = 0;
  for (const auto& other : devices) {
    if (other.model() != device.model() || other.driver != device.driver) continue;
    ++parts;
    part += other.index < device.index ? 1 : 0;
  }
  auto& search = request.search;
  if (!request.workload) search = search.for_part(part, parts);
  search.jobs = search.jobs.value_or(
      std::max(1, available_resources().cores / static_cast<int>(devices.size())));
  request.device = {std::to_string(device.index_in_platform),
                    std::to_string(device.platform_index)};
  if (request.output && devices.size() > 1)
    *request.output += fmt::format("/device-{}", device.index);
  return request;
}

TuneResult tune_in_thread(const Context& context, const TuneRequest& request, const Device& device,
                          bool gives_way) {
  log::set_thread_prefix(fmt::format("[{}] ", device.index));
  if (gives_way)
    setpriority(PRIO_PROCESS, 0, low_priority);  // of this thread, and so of its workers
  try {
    return tune(context, request);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return {.device = device,
            .error = error.what(),
            .is_input_error = dynamic_cast<const InputError*>(&error) != nullptr};
  }
}

}  // namespace

std::vector<TuneResult> tune_all_devices(
    const Context& context, const TuneRequest& request,
    const std::function<std::shared_ptr<Observer>()>& make_observer) {
  const auto devices =
      request.device.all(context, plan_tuning(request).language());  // a fault is told once
  // The others' compiles would disturb a processor's timings.
  const bool has_cpu = std::ranges::any_of(devices, &Device::is_cpu);
  std::vector<std::future<TuneResult>> threads;
  for (const auto& device : devices) {
    auto own = context;
    own.observer = make_observer();
    threads.push_back(std::async(std::launch::async, tune_in_thread, own,
                                 request_for(request, device, devices), device,
                                 has_cpu && !device.is_cpu()));
  }
  std::vector<TuneResult> results;
  for (auto& thread : threads) results.push_back(thread.get());
  return results;
}

}  // namespace tuner::app
