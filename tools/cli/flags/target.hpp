// The flags that several commands share: which problem, on which device, in which database.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "db/queries.hpp"
#include "kernels/kernel.hpp"
#include "tools/cli/command.hpp"
#include "tuner/process/worker_process.hpp"

namespace tuner::cli {

// Makes the program a worker. It is not for users.
inline constexpr const char* worker_flag = "--as-worker";

struct CommonFlags {
  Text db;
  bool json = false;

  void declare(Flags& flags);
  void declare_database(Flags& flags);
  [[nodiscard]] std::filesystem::path database_path() const;
};

struct ProblemFlags {
  Text kernel_name;
  Text precision;
  std::map<std::string, Text> sizes;  // by argument

  void declare(Flags& flags);
  void declare_lists(Flags& flags);
  void declare_as_filter(Flags& flags);

  // With the kernel's defaults.
  [[nodiscard]] Problem problem() const;

  // Each kernel in each precision that the library has for it, in the catalogue's order.
  [[nodiscard]] std::vector<Problem> problems() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool names_a_file() const;
  [[nodiscard]] std::vector<Precision> precisions() const;

  // One for each combination of the values that are listed.
  [[nodiscard]] std::vector<Shape> given_shapes() const;
  [[nodiscard]] Shape given_sizes() const { return given_shapes().front(); }
};

std::string size_flags(const Shape& arguments);  // as they would be typed

struct DeviceFlags {
  Text device;
  Text platform;
  Text library;
  bool counts_within_platform = false;  // the first, if none is named, as CLBlast does

  void declare(Flags& flags);
  void declare_library(Flags& flags);

  [[nodiscard]] WorkerCommand worker_command() const;
  [[nodiscard]] bool means_all() const;

  // Makes the flags name this device, whatever CLBLAST_PLATFORM says.
  void point_at(const Device& wanted);

  // Those of --platform, or else all.
  [[nodiscard]] std::vector<Device> all() const;

  // Lists the devices, tells the user of any that is missing, and picks one. CLBLAST_PLATFORM and
  // CLBLAST_DEVICE stand in for flags that are not given.
  [[nodiscard]] Device resolve() const;
  [[nodiscard]] Device choose(const Inventory& inventory) const;
};

// By a part of its name or its architecture.
bool is_named(const Device& device, const std::string& part);

// With the architecture, if it has one.
std::string full_name(const Device& device);

// True for a small number; "4090" is a part of a name.
bool names_a_present_device(const std::string& word);

}  // namespace tuner::cli
