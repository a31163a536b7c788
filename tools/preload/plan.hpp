// What `run` has resolved from the database. It travels in the environment, so it reaches child
// processes and leaves nothing to clean up. A large one would crowd out the program's arguments, so
// the environment then has only the address of a file in memory.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/preload/call.hpp"

namespace tuner::preload {

using Parameters = std::map<std::string, std::size_t>;
using Tables = std::map<std::string, Parameters>;  // by the library's name for each

struct KernelPlan {
  std::string name;
  std::string table;
  Parameters parameters;
  std::string why_kept;  // empty if it is to be applied
};

// The sets of one tuned workload's calls of one family.
struct TablePlan {
  static constexpr int own = -1;  // in the place of an index into `sets`

  std::string name;
  std::vector<Tables> sets;
  std::vector<std::pair<Call, int>> calls;  // by their keys
  std::vector<std::string> single_serves;   // routines whose other calls get the first set
  std::string why_kept;
};

struct SubstituteLaunch {
  using Argument = std::pair<std::string, std::int32_t>;  // the recipe's name, or else a value

  std::string kernel;
  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> local{};
  std::vector<Argument> arguments;
};

// Our own gemm, for the calls that have this key.
struct Substitute {
  Call key;
  std::string name;
  std::string definitions;  // which go before the plan's source
  std::size_t scratch_bytes = 0;
  std::vector<SubstituteLaunch> launches;
};

// Results hold for one device under one driver, in one build of the library.
struct Identity {
  std::string name;
  std::string platform;
  std::string platform_version;
  std::string driver;
  std::string place;  // the device's UUID, or else its number in the platform
  std::string library;
  std::string build_options;

  auto operator<=>(const Identity&) const = default;
};

struct Target {
  Identity identity;
  int precision = 0;
  std::vector<KernelPlan> kernels;
  std::vector<TablePlan> dispatch_tables;  // the latest first
  std::vector<Substitute> substitutes;
};

struct Plan {
  bool verbose = false;
  std::vector<Target> targets;
  std::string gemm_source;
};

// Replaces any that this process has inherited. Throws std::system_error.
void put_in_environment(const Plan& plan);
void remove_plan_from_environment();

// Empty if there is none. The text stays valid whatever the program does to its environment. Throws
// std::system_error.
std::string_view plan_text_from_environment();

// Most processes that inherit a plan never call CLBlast, so this waits until one does.
Plan parse_plan(std::string_view text);

}  // namespace tuner::preload
