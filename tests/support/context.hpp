#pragma once

#include "tools/app/session.hpp"

namespace tests {

inline tuner::app::Context context() { return {TUNER_PROGRAM}; }

inline tuner::Device first_device() {
  return tuner::list_devices(context().worker_command()).devices.at(0);
}

}  // namespace tests
