#include "tools/preload/layer/local_sizes.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace tuner::layer {

LocalSizes::LocalSizes(preload::Plan plan) : is_verbose_(plan.verbose) {
  for (auto& entry : plan.local_sizes) {
    const auto key = entry.key;
    by_key_.emplace(key, std::move(entry));
  }
}

const LocalSizes::Identity& LocalSizes::identity_of(cl_device_id device) {
  const std::scoped_lock lock(mutex_);
  const auto [place, is_new] = identities_.try_emplace(device);
  if (is_new)
    place->second = {device_text(device, CL_DEVICE_NAME), device_text(device, CL_DRIVER_VERSION)};
  return place->second;
}

const std::size_t* LocalSizes::choose(const Launch& launch, const Kernel& kernel) {
  const auto shape = launch.shape();
  const char* why_kept = kernel.source
                             ? "it is not tuned for this source, these options and this size"
                             : "its source is not known";
  bool awaits_tuning = false;
  const auto [first, last] = by_key_.equal_range(preload::launch_key(kernel.hash, shape));
  for (auto each = first; each != last; ++each) {
    const auto& entry = each->second;
    const auto& [name, driver] = identity_of(device_of(launch.queue));
    if (entry.device != name || entry.driver != driver) {
      why_kept = "it is tuned for another device or driver";
      awaits_tuning |= entry.device == name && entry.why_kept.empty();
    } else {
      if (is_verbose_) tell(kernel, shape, entry.why_kept, entry.local);
      return entry.why_kept.empty() ? entry.local.data() : nullptr;
    }
  }
  if (is_verbose_) tell(kernel, shape, why_kept, {});
  if (awaits_tuning)
    say_once(
        "tuner: the local sizes are from another driver ('tuner tune -- PROGRAM' finds them "
        "anew)\n");
  return nullptr;
}

void LocalSizes::tell(const Kernel& kernel, const preload::LaunchShape& shape,
                      const std::string& why_kept, const preload::Extents& local) {
  const auto line = fmt::format(
      "tuner: {} {} ({}): {}\n", why_kept.empty() ? "applied" : "kept", printable(kernel.name),
      preload::extents_text(shape.global, shape.dimensions),
      why_kept.empty() ? "local size " + preload::extents_text(local, shape.dimensions) : why_kept);
  say_once(line);
}

void LocalSizes::say_once(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (told_.insert(line).second) std::fputs(line.c_str(), stderr);
}

}  // namespace tuner::layer
