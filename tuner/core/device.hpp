// What the driver says about a device, as plain data: the parent process never loads a driver.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner {

enum class Language { opencl, cuda };

struct Device {
  int index = 0;  // over all of OpenCL's platforms, GPUs first; then the cards that only CUDA lists
  int platform_index = 0;
  int index_in_platform = 0;

  std::string name;
  std::string vendor;
  std::string type;        // "CPU", "GPU", "accelerator" or "default"
  std::string board_name;  // AMD's, whose `name` is that of the architecture
  std::string nvidia_sm;   // "SM9.0"
  std::string c_version;
  std::string extensions;
  std::string stated_architecture;  // by the result file from which the device was read

  std::string host;  // no part of an id, since every container has a new one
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

  // These two are the database's, and no part of an id; see db/devices.hpp.
  std::string label;                    // the name that a user has given it
  std::map<std::string, double> peaks;  // see kernels/peaks.hpp

  [[nodiscard]] bool is_cpu() const { return type == "CPU"; }
  [[nodiscard]] bool supports(Language language) const;
  [[nodiscard]] bool has_extension(const std::string& extension) const;

  // The extension that this precision needs and the device lacks; empty if there is none.
  [[nodiscard]] std::string missing_extension(Precision precision) const;

  // NVIDIA's compute capability: 90 for "SM9.0". It is 0 for other vendors' devices.
  [[nodiscard]] int capability() const;

  // As CLBlast forms it: "SM9.0", "gfx1030", an Adreno's OpenCL C version; empty for most others.
  [[nodiscard]] std::string architecture() const;

  // The name without what changes with the driver's version. Several models can share it.
  [[nodiscard]] std::string model_name() const;

  // The key of a model, which is its name and its architecture: "NVIDIA H100 (SM9.0)".
  [[nodiscard]] std::string model() const;

  // Whether the models are equal, as far as both are known: many files state no architecture.
  [[nodiscard]] bool matches_model(const Device& other) const;

  // Stays the same over a driver update and under another host name. Machines that the driver
  // describes alike have the same.
  [[nodiscard]] std::string hardware_id() const;

  // As equal hardware ids, but a host's device stays itself when it is given fewer cores.
  [[nodiscard]] bool is_same_hardware(const Device& other) const;

  // The hardware under this version of its driver: timings are comparable only within one id.
  [[nodiscard]] std::string id() const;
};

struct Inventory {
  std::vector<Device> devices;
  std::vector<std::string> hints;  // why a device that the user may expect is absent
};

}  // namespace tuner
