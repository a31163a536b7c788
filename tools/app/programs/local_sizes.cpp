#include "tools/app/programs/local_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "db/result_index.hpp"
#include "kernels/spec/t1/in_memory.hpp"
#include "tools/app/programs/capture.hpp"
#include "tools/app/programs/this_machine.hpp"

namespace tuner::app {
namespace {

// A replay finds other data in the caches than the program does, so a smaller gain may be none
// there.
constexpr double least_gain = 1.05;

constexpr const char* label_start = "launch:";

}  // namespace

std::string label_of_launch(std::uint64_t key) { return label_start + std::to_string(key); }

std::string why_not_applied(const Standing& winner, std::optional<double> baseline_ms) {
  if (!baseline_ms) return "the program's own local size fails the checks";
  if (winner.is_baseline || *baseline_ms < least_gain * winner.time_ms)
    return "no local size is clearly faster";
  return {};
}

preload::Extents local_size_in(const Configuration& set) {
  preload::Extents local{};
  for (std::size_t axis = 0; axis < local.size(); ++axis)
    local.at(axis) =
        static_cast<std::size_t>(value_or<std::int64_t>(set, local_size_parameters.at(axis), 0));
  return local;
}

std::vector<preload::LocalSize> local_sizes_on_this_machine(const Context& context,
                                                            const db::Database& database) {
  ThisMachine machine(context);
  const auto start = kernels::spec::path_in_memory() + label_start;
  std::set<std::string> kernels;
  database.query("SELECT DISTINCT kernel FROM runs WHERE software_path GLOB ?", {start + "*"},
                 [&](const db::Row& row) { kernels.insert(row.text("kernel")); });
  std::vector<preload::LocalSize> all;
  std::set<std::string> seen;
  for (const auto& name : kernels) {
    for (const auto& winner : db::ResultIndex(database, name).winners(db::Samples::skip)) {
      const auto& [device, software, problem] = winner.subject;
      preload::LocalSize entry{0, trimmed(device.name), trimmed(device.driver),
                               local_size_in(winner.standing.configuration)};
      if (!software.path.starts_with(start) || winner.source || !machine.has(device) ||
          !(std::istringstream(software.path.substr(start.size())) >> entry.key) ||
          !seen.insert(fmt::format("{} {} {}", entry.key, entry.device, entry.driver)).second)
        continue;
      entry.why_kept = winner.verified ? why_not_applied(winner.standing, winner.baseline_ms)
                                       : "it failed a later check";
      all.push_back(std::move(entry));
    }
  }
  return all;
}

}  // namespace tuner::app
