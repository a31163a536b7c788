// Gives launches the local sizes of the plan that `run` has made.
#pragma once

#include <set>

#include "tools/preload/layer/kernels.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::layer {

class LocalSizes {
 public:
  explicit LocalSizes(preload::Plan plan);

  // Null if the launch stays as it is.
  const std::size_t* choose(const Launch& launch, const Kernel& kernel);

 private:
  using Identity = std::pair<std::string, std::string>;  // a device's name and driver

  const Identity& identity_of(cl_device_id device);
  void say_once(const std::string& line);
  void tell(const Kernel& kernel, const preload::LaunchShape& shape, const std::string& why_kept,
            const preload::Extents& local);

  bool is_verbose_;
  std::multimap<std::uint64_t, preload::LocalSize> by_key_;
  std::mutex mutex_;
  std::map<cl_device_id, Identity> identities_;
  std::set<std::string> told_;
};

}  // namespace tuner::layer
