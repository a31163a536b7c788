#include "tools/app/tune/search_settings.hpp"

#include <fmt/core.h>
#include <cmath>
#include <random>

namespace tuner::app {
namespace {

constexpr double default_budget_each_s = 20;  // in a list, if that is more
constexpr double default_share_on_gpu = 0.47;
constexpr unsigned random_seeds = 1'000'000;  // short enough to type again

}  // namespace

std::uint64_t random_seed() { return std::random_device()() % random_seeds; }

SearchSettings SearchSettings::with_defaults(std::size_t problems) const {
  if (cold && starts_file) throw InputError("give either --cold or --starts");
  const bool is_counted = final_of || evaluations || (fraction && !as_stock);
  auto settings = *this;
  settings.may_stop_early &= !is_counted;
  settings.is_budget_given = budget_s.has_value();
  if (!budget_s && !search_s && !is_counted)
    settings.budget_s =
        std::max(default_budget_s, default_budget_each_s * static_cast<double>(problems));
  return settings;
}

void SearchSettings::shorten_default_for(const Device& device) {
  if (budget_s && !is_budget_given && !device.is_cpu()) *budget_s *= default_share_on_gpu;
}

SearchSettings SearchSettings::for_part(int part, int parts) const {
  auto settings = *this;
  if (parts == 1) return settings;
  settings.shard = shard.part(part, parts);
  if (evaluations)
    settings.evaluations =
        std::max(1, *evaluations / parts + (part < *evaluations % parts ? 1 : 0));
  return settings;
}

NamedValues SearchSettings::stored() const {
  NamedValues values{{"space", space},
                     {"strategy", strategy->name},
                     {"seed", static_cast<std::int64_t>(seed)},
                     {"cold", cold}};
  if (budget_s) values["budget_s"] = *budget_s;
  if (shard.count > 1) values["shard"] = fmt::format("{}/{}", shard.index, shard.count);
  if (part_of) values["part_of"] = *part_of;
  if (final_of) values["final_of"] = *final_of;
  if (workload) values["workload"] = *workload;
  return values;
}

void hold_to_budget(WorkerPool& pool, const SearchSettings& settings, double unbudgeted_s) {
  constexpr double overrun = 1.07;  // leaves time to store the result and to end the workers
  if (!settings.is_budget_given) return;
  const double budget_s = *settings.budget_s;
  pool.stop_at(
      unbudgeted_s + overrun * budget_s,
      fmt::format("the budget of {:g} s ran out before the result was verified; the trials "
                  "are stored, and --budget {:.0f}s goes on from them",
                  budget_s, std::ceil(2 * budget_s)));
}

}  // namespace tuner::app
