#pragma once

#include <sys/utsname.h>

#include <set>

#include "tools/app/context.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::app {

// Which stored devices this machine has. The drivers are asked only if another host name comes up,
// which is that of another machine or of an earlier container.
class ThisMachine {
 public:
  explicit ThisMachine(const Context& context) : context_(context) {
    utsname machine{};
    uname(&machine);
    host_ = machine.nodename;
  }

  [[nodiscard]] const std::string& host() const { return host_; }

  bool has(const Device& device) {
    if (device.host == host_) return true;
    if (!hardware_) {
      hardware_.emplace();
      for (const auto& present : present_devices()) hardware_->insert(present.hardware_id());
    }
    return hardware_->contains(device.hardware_id());
  }

 private:
  // Without a list, this host's results still apply.
  [[nodiscard]] std::vector<Device> present_devices() const try {
    return list_devices(context_.worker_command(), context_.stop).devices;
  } catch (const JobError&) {
    return {};
  }

  const Context& context_;
  std::string host_;
  std::optional<std::set<std::string>> hardware_;
};

}  // namespace tuner::app
