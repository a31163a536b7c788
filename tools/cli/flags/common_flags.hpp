// The flags that several commands share: which problem, on which device, in which database.
#pragma once

#include "tools/app/selection.hpp"
#include "tools/cli/command.hpp"

namespace tuner::cli {

// This path holds even if the program is replaced or deleted while it runs.
inline constexpr const char* this_program = "/proc/self/exe";

struct CommonFlags {
  Text db;
  Text library;
  bool json = false;

  void declare(Flags& flags);
  void declare_database(Flags& flags);
  void declare_library(Flags& flags);

  [[nodiscard]] app::Context context() const;

  // For a command that measures: it shows its progress, and a signal ends it in order.
  [[nodiscard]] app::Context job_context(bool names_problems = false) const;
};

struct ProblemFlags {
  Text kernel;
  Text precision;
  std::map<std::string, Text> sizes;  // by argument
  Text named_sizes;
  Text objective;
  bool cold_cache = false;

  void declare(Flags& flags);
  void declare_lists(Flags& flags);
  void declare_as_filter(Flags& flags);
  void declare_criterion(Flags& flags);

  [[nodiscard]] app::ProblemChoice choice() const;  // throws InputError
};

struct DeviceFlags : app::DeviceChoice {
  void declare(Flags& flags);
};

// For a command that reads stored results.
struct SelectionFlags {
  ProblemFlags problem;
  DeviceFlags device;

  void declare(Flags& flags);
  [[nodiscard]] app::Selection selection(const app::Context& context) const;
};

std::string size_flags(const Shape& arguments);  // as they would be typed

}  // namespace tuner::cli
