// What `run` has resolved from the database. It travels in the environment, so it reaches child
// processes and leaves nothing to clean up. A large one would crowd out the program's arguments, so
// the environment then has only the address of a file in memory.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/preload/launch_shape.hpp"
#include "tools/preload/rule.hpp"

namespace tuner::preload {

// A kernel's winner or a dispatch table, as --verbose names it.
struct Result {
  std::string name;
  std::vector<std::string> tables;  // if the program overrides one of these, it is not applied
  std::string why_kept;             // empty if it is applied
};

// A native kernel that takes calls in CLBlast's place. Its rules go by a call's column-major form,
// and in each list the first that fits counts.
struct Substitute {
  static constexpr std::size_t to_clblast = 0;
  static constexpr std::size_t to_native = 1;

  std::string kernel;
  std::vector<Rule> routes;  // whose set is one of those two; without one, CLBlast keeps the call
  std::vector<Rule> rules;
  std::vector<Parameters> sets;
  std::size_t result = 0;  // in its target

  [[nodiscard]] const Parameters* set_for(const tuner_call& call) const;  // null for CLBlast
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
  std::vector<Result> results;
  std::vector<Tables> sets;               // without the tables that keep their defaults
  std::vector<std::vector<Rule>> groups;  // each for other tables; its first rule that fits counts
  std::vector<Substitute> substitutes;

  [[nodiscard]] Tables tables_for(const tuner_call& call) const;
};

// A local size for the launches of one key.
struct LocalSize {
  std::uint64_t key = 0;
  std::string device;
  std::string driver;
  Extents local{};
  std::string why_kept;  // empty if it is applied
};

struct Plan {
  bool verbose = false;
  std::vector<Target> targets;
  std::vector<LocalSize> local_sizes;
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
