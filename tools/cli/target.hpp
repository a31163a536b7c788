// The flags that several commands share: which problem, on which device, in which database.
#pragma once

#include <filesystem>
#include <vector>

#include "db/queries.hpp"
#include "kernels/kernel.hpp"
#include "tools/cli/command.hpp"
#include "tuner/worker/process.hpp"

namespace tuner::cli {

// Makes the program a worker. It is not for users.
inline constexpr const char* worker_flag = "--as-worker";

struct CommonFlags {
  Text db;
  bool json = false;

  void declare(Flags& flags);
  [[nodiscard]] std::filesystem::path database_path() const;
};

struct ProblemFlags {
  Text kernel_name;
  Text precision;
  Text m;
  Text n;
  Text k;

  void declare(Flags& flags);
  void declare_as_filter(Flags& flags);

  [[nodiscard]] const kernels::Kernel& kernel() const;
  [[nodiscard]] Problem problem() const;  // with the kernel's defaults
  [[nodiscard]] Shape given_sizes() const;
};

struct DeviceFlags {
  Text device;
  Text platform;
  Text library;

  void declare(Flags& flags);
  void declare_library(Flags& flags);

  [[nodiscard]] WorkerCommand worker_command() const;

  // Lists the devices, tells the user of any that is missing, and picks one.
  [[nodiscard]] Device resolve() const;
  [[nodiscard]] Device choose(const Inventory& inventory) const;
};

// The stored winners that the given flags ask for, the latest first. A device's name is looked up
// in the database, so it need not be present; its number is this machine's.
std::vector<db::Winner> select_winners(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device);

}  // namespace tuner::cli
