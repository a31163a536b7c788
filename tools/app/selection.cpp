#include "tools/app/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/tables.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "kernels/spec/user_kernel.hpp"
#include "tools/app/values.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

bool is_imported(const db::Winner& winner) { return winner.source.has_value(); }
bool is_imported(const db::StoredRun& run) { return run.is_imported; }

bool is_of(const auto& item, const Device& device) {
  const auto& stored = item.subject.device;
  return is_imported(item) ? stored.matches_model(device) : stored.is_same_hardware(device);
}

bool is_for(const auto& item, const Device& device) {
  const auto& stored = item.subject.device;
  return is_of(item, device) || (stored.host != device.host && stored.matches_model(device));
}

template <typename Item>
void keep_named(std::vector<Item>& items, const std::string& word) {
  const bool is_label = std::ranges::any_of(
      items, [&](const Item& item) { return has_label_or_id(item.subject.device, word); });
  std::erase_if(items, [&](const Item& item) {
    return !(is_label ? has_label_or_id : is_named)(item.subject.device, word);
  });
}

template <typename Item>
void filter_by_device(std::vector<Item>& items, const Selection& selection) {
  if (selection.device) {
    std::erase_if(items, [&](const Item& item) { return !is_of(item, *selection.device); });
  } else if (selection.device_name && !items.empty()) {
    std::set<std::string> stored;
    for (const auto& item : items) stored.insert(full_name(item.subject.device));
    keep_named(items, *selection.device_name);
    if (items.empty()) {
      throw InputError(fmt::format("no results are stored for a device '{}'; there are some for {}",
                                   *selection.device_name, first_few(stored)));
    }
  }
}

// These throw InputError. Looking a name up takes parsing the kernel's space, so it is done once.
void require_known_parameters(const Problem& problem, const Configuration& set) {
  thread_local std::set<std::pair<std::string, std::string>> known;
  for (const auto& [name, value] : set) {
    if (integer(set, name) >= 0 && known.contains({problem.kernel, name})) continue;
    kernels::spell_parameters(problem, {{name, value}});
    known.emplace(problem.kernel, name);
  }
}

void require_known_set(const Configuration& set, const kernels::calls::Family& family,
                       Precision precision) {
  auto tables = kernels::clblast::by_table(set);
  for (const auto& names : {family.kernels, family.helpers}) {
    for (const auto& kernel : names) {
      if (const auto table = tables.extract(kernels::find_kernel(kernel).info().table))
        require_known_parameters({kernel, precision}, table.mapped());
    }
  }
  if (!tables.empty())
    throw InputError(fmt::format("{} has no table '{}'", family.name, tables.begin()->first));
}

void require_known_table(const Problem& problem, const DispatchTable& dispatch) {
  namespace calls = kernels::calls;
  const auto& family = calls::family_of(problem);
  if (problem.precision == Precision::unstated) throw InputError("it states no precision");
  const auto require_member = [&](const Shape& call) {
    if (calls::form_of(call).family != family.name)
      throw InputError(fmt::format("{} is not of the family {}", to_text(call), family.name));
  };
  for (const auto& routine : dispatch.single_serves) require_member({{"routine", routine}});
  for (const auto& call : dispatch.calls) {
    require_member(call.shape);
    calls::describe_call(call.shape);
    const auto obstacle = calls::obstacle(call.shape, problem.precision);
    if (!obstacle.empty()) throw InputError(obstacle);
    call_of(call.shape, number(problem.precision));
  }
  // The default set can have tables of other families.
  for (const auto& [name, value] : dispatch.defaults) integer(dispatch.defaults, name);
  for (const auto& set : dispatch.sets) require_known_set(set, family, problem.precision);
}

std::string complaint_of(const std::function<void()>& check) {
  try {
    check();
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

// In lower case; empty for all. Imported results can be of kernels that we do not have.
template <typename Item>
std::set<std::string> wanted_kernels(const std::vector<Item>& items, const ProblemChoice& problem) {
  std::set<std::string> names;
  for (const auto& name : split_list(problem.kernel.value_or("all"))) {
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

// Those of the files as they are now, at any sizes unless some are given. The ones at just the
// files' sizes, or the given ones, get their kernels.
template <typename Item>
void keep_versions(std::vector<Item>& items, const ProblemChoice& choice) {
  const auto version = [](const Problem& problem) {
    return value_or<std::string>(problem.arguments, kernels::spec::identity_argument, "");
  };
  const auto all = std::exchange(items, {});
  for (const auto& wanted : ProblemChoice{.kernel = choice.kernel,
                                          .named_sizes = choice.named_sizes,
                                          .described = choice.described}
                                .problems()) {
    bool is_edited = false;
    bool is_stored = false;
    bool has_its_sizes = false;
    for (const auto& item : all) {
      const auto& stored = item.subject.problem;
      if (stored.kernel != wanted.kernel) continue;
      (version(stored) == version(wanted) ? is_stored : is_edited) = true;
      if (with_criterion(stored, {}).arguments == wanted.arguments) {
        items.emplace_back(item).subject.problem.user_kernel = wanted.user_kernel;
        has_its_sizes = true;
      } else if (version(stored) == version(wanted) && choice.named_sizes.empty()) {
        items.push_back(item);
      }
    }
    if (is_stored && !has_its_sizes)
      log::warning(
          "{} is tuned only at other sizes than {}.", wanted.kernel,
          describe_shape(kernels::spec::sizes_as_arguments(kernels::spec::sizes_of(wanted))));
    if (is_edited && !is_stored) {
      log::info(
          "Note: all results of {0} are from before an edit of {1} or of its sources; "
          "--kernel {0} selects them.",
          wanted.kernel, wanted.user_kernel->path().filename().string());
    }
  }
}

template <typename Item>
std::vector<Item> filtered(std::vector<Item> items, const Selection& selection) {
  const auto& problem = selection.problem;
  if (problem.names_a_file() || !problem.described.empty()) {
    keep_versions(items, problem);
    filter_by_device(items, selection);
    return items;
  }
  const auto names = wanted_kernels(items, problem);
  const auto& precisions = problem.precisions;
  const auto shapes = problem.given_shapes();
  filter_by_device(items, selection);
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

std::string first_few(const std::set<std::string>& names) {
  constexpr std::ptrdiff_t most = 8;
  const auto shown = std::min(most, std::ssize(names));
  return join({names.begin(), std::next(names.begin(), shown)}) +
         (shown < std::ssize(names) ? fmt::format(", and {} more", std::ssize(names) - shown) : "");
}

Selection make_selection(const Context& context, ProblemChoice problem,
                         const DeviceChoice& device) {
  if (device.platform || names_a_present_device(device.device.value_or("")))
    return {std::move(problem), std::nullopt, device.resolve(context)};
  return {std::move(problem), device.device};
}

std::vector<db::Winner> select(std::vector<db::Winner> winners, const Selection& selection) {
  return filtered(std::move(winners), selection);
}

std::vector<db::StoredRun> select(std::vector<db::StoredRun> runs, const Selection& selection) {
  return filtered(std::move(runs), selection);
}

// A device's name that no workload has is no error, since winners may have it.
std::vector<db::StoredTable> select(std::vector<db::StoredTable> tables,
                                    const Selection& selection) {
  const auto names = split_list(selection.problem.kernel.value_or("all"));
  if (std::ranges::count(names, "all") + std::ranges::count(names, kernels::calls::problem_name) ==
      0)
    return {};
  tables = filtered(std::move(tables),
                    {{.precisions = selection.problem.precisions}, std::nullopt, selection.device});
  if (selection.device_name) keep_named(tables, *selection.device_name);
  std::erase_if(tables, [&](const db::StoredTable& stored) {
    const auto unknown = unknown_part(stored);
    if (!unknown.empty())
      log::info("Note: the imported run {} is passed over: {}.", stored.id, unknown);
    return !unknown.empty();
  });
  return tables;
}

std::string unknown_part(const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  if (!is_imported(winner) || problem.user_kernel || kernels::kernel_of(problem) == nullptr)
    return {};
  return complaint_of([&] { require_known_parameters(problem, winner.standing.configuration); });
}

std::string unknown_part(const db::StoredTable& stored) {
  if (!stored.is_imported) return {};
  return complaint_of([&] { require_known_table(stored.subject.problem, stored.dispatch); });
}

bool belongs_to(const db::Winner& winner, const Device& device) { return is_of(winner, device); }

bool belongs_to(const db::StoredRun& run, const Device& device) { return is_of(run, device); }

bool is_meant_for(const db::Winner& winner, const Device& device) { return is_for(winner, device); }

bool is_meant_for(const db::StoredRun& run, const Device& device) { return is_for(run, device); }

void order_by_merit(std::vector<db::Winner>& winners) {
  // One that has failed keeps its place, so that whoever picks can see that it has.
  const auto rank = [](const db::Winner& winner) {
    return std::tuple(is_imported(winner) && !winner.verified, !winner.spread,
                      !winner.has_failed && !is_worth_applying(winner.standing, winner.threshold));
  };
  if (!std::ranges::is_sorted(winners, {}, rank)) std::ranges::stable_sort(winners, {}, rank);
}

std::optional<Problem> runnable_problem(const db::Subject& subject) {
  if (!subject.problem.user_kernel && kernels::kernel_of(subject.problem) != nullptr)
    return subject.problem;
  try {
    return kernels::spec::reopen_t1(subject.problem, subject.software.path);
  } catch (const InputError& error) {
    log::info("Note: {}", error.what());
    return std::nullopt;
  }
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

}  // namespace tuner::app
