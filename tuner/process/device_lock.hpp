// One job on a device at a time, across threads, commands and users. It is a record lock on a file
// in /tmp (or TUNER_LOCK_DIR), which the kernel drops when its holder dies.
#pragma once

#include <optional>
#include <string>

#include "tuner/core/descriptor.hpp"
#include "tuner/core/device.hpp"

namespace tuner {

class DeviceLock {
 public:
  explicit DeviceLock(const Device& device);

  // Never blocks. A caller that fails is next in line, and must try again or release.
  bool try_acquire();
  void release();

  [[nodiscard]] bool is_used_by_another() const;

  // "process 4711 (tuner) of ada, which is suspended".
  [[nodiscard]] std::string describe_holder() const;

 private:
  Descriptor file_;
};

}  // namespace tuner
