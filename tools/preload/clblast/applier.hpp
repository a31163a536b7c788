// Picks the scope of each call, as the plan of `run` has it.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/device_state.hpp"

namespace tuner::preload {

class Applier {
 public:
  explicit Applier(Plan plan) : plan_(std::move(plan)) {}

  struct Choice {
    const ParameterScope* scope = nullptr;     // null for the default parameters
    std::shared_ptr<const NativeCall> native;  // which is tried first
    bool is_tuned = false;  // the device has results in this precision, if not for this call
  };

  // A call without a routine gets the kernels' winners. `alignment` is the least among its
  // operands.
  Choice choose(const Library& library, cl_device_id device, const Call& call,
                std::size_t alignment);

  // The program has overridden a table.
  void note_override(const Library& library, cl_device_id device, int precision,
                     const std::string& table);

 private:
  DeviceState& state_of(const Library& library, cl_device_id device, int precision);
  void report_untuned_device(const Identity& identity, int precision) const;

  Plan plan_;
  std::mutex mutex_;
  std::map<std::pair<cl_device_id, int>, DeviceState> states_;
};

}  // namespace tuner::preload
