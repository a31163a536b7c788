// What the driver says about a device, as plain data: the parent process never loads a driver.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tuner/problem.hpp"

namespace tuner {

struct Device {
  int index = 0;  // over all platforms, GPUs first
  int platform_index = 0;
  int index_in_platform = 0;

  std::string name;
  std::string vendor;
  std::string type;        // "CPU", "GPU", "accelerator" or "default"
  std::string board_name;  // AMD's, whose `name` is that of the architecture
  std::string nvidia_sm;   // "SM9.0"
  std::string c_version;
  std::string extensions;

  std::string host;
  std::string uuid;  // empty if the driver has none
  std::string platform;
  std::string platform_vendor;
  std::string platform_version;
  std::string driver;

  std::int64_t compute_units = 0;
  std::int64_t clock_mhz = 0;
  std::int64_t global_memory = 0;
  std::int64_t max_allocation = 0;
  std::int64_t local_memory = 0;
  std::int64_t max_work_group_size = 0;
  std::vector<std::int64_t> max_work_items;
  std::int64_t float_vector_width = 1;

  [[nodiscard]] bool is_cpu() const { return type == "CPU"; }
  [[nodiscard]] bool has_extension(const std::string& extension) const;

  // The extension that this precision needs and the device lacks; empty if there is none.
  [[nodiscard]] std::string missing_extension(Precision precision) const;

  // The name without what changes with the driver's version.
  [[nodiscard]] std::string model() const;

  // Stays the same over a driver update.
  [[nodiscard]] std::string hardware_id() const;

  // The hardware under this version of its driver: timings are comparable only within one id.
  [[nodiscard]] std::string id() const;
};

struct Inventory {
  std::vector<Device> devices;
  std::vector<std::string> hints;  // why a device that the user may expect is absent
};

}  // namespace tuner
