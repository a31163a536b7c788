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
    const ParameterScope* scope = nullptr;   // null for the library's own path
    const Substitute* substitute = nullptr;  // which is tried first
  };

  // A call without a routine gets the kernels' winners. `alignment` is the least among its
  // operands.
  Choice choose(const Library& library, cl_device_id device, const Call& call,
                std::size_t alignment);

  [[nodiscard]] const std::string& gemm_source() const { return plan_.gemm_source; }

  // The program has overridden a table.
  void yield(const Library& library, cl_device_id device, int precision, const std::string& table);

 private:
  DeviceState& site(const Library& library, cl_device_id device, int precision);
  void report_stranger(const Identity& identity, int precision) const;

  Plan plan_;
  std::mutex mutex_;
  std::map<std::pair<cl_device_id, int>, DeviceState> sites_;
};

}  // namespace tuner::preload
