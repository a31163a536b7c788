#include "tools/cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/calls/forms.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/source/kernel.hpp"
#include "tools/cli/values.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

bool is_imported(const db::Winner& winner) { return winner.source.has_value(); }
bool is_imported(const db::StoredRun& run) { return run.is_imported; }

bool is_of(const auto& item, const Device& device) {
  const auto& stored = item.subject.device;
  return is_imported(item) ? stored.model() == device.model()
                           : stored.hardware_id() == device.hardware_id();
}

bool is_for(const auto& item, const Device& device) {
  const auto& stored = item.subject.device;
  return is_of(item, device) || (stored.host != device.host && stored.model() == device.model());
}

template <typename Item>
void filter_by_device(std::vector<Item>& items, const DeviceFlags& flags) {
  if (flags.platform || names_a_present_device(flags.device.value_or(""))) {
    const auto device = flags.resolve();
    std::erase_if(items, [&](const Item& item) { return !is_of(item, device); });
  } else if (flags.device && !items.empty()) {
    std::set<std::string> stored;
    for (const auto& item : items) stored.insert(item.subject.device.name);
    std::erase_if(items, [&](const Item& item) {
      const auto& device = item.subject.device;
      return !is_named(device, *flags.device) && device.hardware_id() != *flags.device;
    });
    if (items.empty()) {
      throw InputError(fmt::format("no results are stored for a device '{}'; there are some for {}",
                                   *flags.device, join({stored.begin(), stored.end()})));
    }
  }
}

// In lower case; empty for all. Imported results can be of kernels that we do not have.
template <typename Item>
std::set<std::string> wanted_kernels(const std::vector<Item>& items, const ProblemFlags& flags) {
  std::set<std::string> names;
  for (const auto& name : split_list(flags.kernel_name.value_or("all"))) {
    if (name == "all") return {};
    const bool is_stored = name == kernels::calls::problem_name ||
                           (kernels::known_kernel(name) == nullptr &&
                            std::ranges::any_of(items, [&](const Item& item) {
                              return lower_case(item.subject.problem.kernel) == name;
                            }));
    names.insert(is_stored ? name : kernels::find_kernel(name).name());
  }
  return names;
}

template <typename Item>
void keep_version(std::vector<Item>& items, const std::string& file) {
  const auto& wanted = kernels::source::SourceKernel::open(file).problem();
  std::erase_if(items,
                [&](const Item& item) { return item.subject.problem.kernel != wanted.kernel; });
  const auto others = std::erase_if(
      items, [&](const Item& item) { return item.subject.problem.arguments != wanted.arguments; });
  if (items.empty() && others > 0) {
    fmt::print(stderr,
               "Note: all results of {0} are from before an edit of {1} or of its sources; "
               "--kernel {0} selects them.\n",
               wanted.kernel, file);
  }
}

template <typename Item>
std::vector<Item> filtered(std::vector<Item> items, const ProblemFlags& problem,
                           const DeviceFlags& device) {
  if (problem.names_a_file()) {
    keep_version(items, *problem.kernel_name);
    filter_by_device(items, device);
    return items;
  }
  const auto names = wanted_kernels(items, problem);
  const auto precisions = problem.precision ? problem.precisions() : std::vector<Precision>{};
  const auto shapes = problem.given_shapes();
  filter_by_device(items, device);
  std::erase_if(items, [&](const Item& item) {
    const auto& stored = item.subject.problem;
    const auto differs = [&](const auto& size) {
      return stored.arguments.contains(size.first) &&
             stored.arguments.at(size.first) != size.second;
    };
    return (!names.empty() && !names.contains(lower_case(stored.kernel))) ||
           (!precisions.empty() &&
            std::ranges::find(precisions, stored.precision) == precisions.end()) ||
           std::ranges::all_of(
               shapes, [&](const Shape& sizes) { return std::ranges::any_of(sizes, differs); });
  });
  return items;
}

}  // namespace

std::vector<db::Winner> select_winners(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device) {
  return filtered(db::winners(database), problem, device);
}

std::vector<db::StoredRun> select_runs(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device) {
  return filtered(db::stored_runs(database), problem, device);
}

std::vector<db::StoredLineup> select_lineups(const db::Database& database,
                                             const ProblemFlags& problem,
                                             const DeviceFlags& device) {
  if (problem.names_a_file()) return {};
  auto all = db::lineups(database);
  std::set<std::string> chosen;
  if (!all.empty()) {
    for (const auto& run : select_runs(database, problem, device)) chosen.insert(run.id);
  }
  std::erase_if(all, [&](const db::StoredLineup& stored) { return !chosen.contains(stored.id); });
  return all;
}

void narrow(std::vector<db::Winner>& winners, const ProblemFlags& problem,
            const DeviceFlags& device) {
  winners = filtered(std::move(winners), problem, device);
}

bool belongs_to(const db::Winner& winner, const Device& device) { return is_of(winner, device); }

bool belongs_to(const db::StoredRun& run, const Device& device) { return is_of(run, device); }

bool is_meant_for(const db::Winner& winner, const Device& device) { return is_for(winner, device); }

bool is_meant_for(const db::StoredRun& run, const Device& device) { return is_for(run, device); }

void order_by_merit(std::vector<db::Winner>& winners) {
  // One that has failed keeps its place, so that whoever picks can see that it has.
  std::ranges::stable_sort(winners, {}, [](const db::Winner& winner) {
    return std::pair(is_imported(winner) && !winner.verified,
                     !winner.has_failed && !is_worth_applying(winner.standing, winner.threshold));
  });
}

std::optional<Problem> runnable_problem(const db::Subject& subject) {
  if (kernels::built_in_kernel_of(subject.problem) != nullptr) return subject.problem;
  const auto* own = kernels::source::SourceKernel::reopen(subject.problem, subject.software.path);
  return own == nullptr ? std::nullopt : std::optional(own->problem());
}

Problem with_companions(Problem problem, const Device& device, const db::Database& database) {
  for (const auto& name : kernels::kernel_for(problem).info().prerequisites) {
    auto winners = db::winners(database, name);
    order_by_merit(winners);
    const auto best = std::ranges::find_if(winners, [&](const db::Winner& winner) {
      return winner.verified && winner.subject.problem.precision == problem.precision &&
             is_of(winner, device);
    });
    if (best != winners.end())
      problem.companions[kernels::find_kernel(name).info().table] = best->standing.configuration;
  }
  return problem;
}

}  // namespace tuner::cli
