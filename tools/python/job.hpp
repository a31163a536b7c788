// One call of the application, which another thread can watch and stop.
#pragma once

#include <atomic>

#include "tools/app/device_choice.hpp"

namespace tuner::python {

class ProgressRecord;

class Job {
 public:
  Job(const std::string& program, const std::string& database, app::Text device,
      app::Text platform);

  void stop() { is_stopped_ = true; }
  [[nodiscard]] std::string progress() const;  // JSON

  [[nodiscard]] Device device() const { return device_.resolve(context_); }

  // The request is a JSON object of texts; see tuner/settings.py. It names the kernel, unless that
  // is described.
  [[nodiscard]] std::string tune(const std::optional<Problem>& described,
                                 const std::string& request);
  void run(const Problem& described) const;

  // In Kernel Tuner's format, after tune().
  void write_cache(const Problem& described, const std::string& path) const;

 private:
  std::atomic<bool> is_stopped_ = false;
  std::shared_ptr<ProgressRecord> progress_;
  app::Context context_;
  app::DeviceChoice device_;
  Shape criterion_;  // of the last tuning
};

}  // namespace tuner::python
