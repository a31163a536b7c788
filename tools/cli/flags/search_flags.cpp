#include "tools/cli/flags/search_flags.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "tools/app/values.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

constexpr double default_budget_s = 60;
constexpr double default_budget_each_s = 20;  // in a list, if that is more
constexpr std::int64_t most_runs = 10'000;
constexpr std::int64_t most_jobs = 1024;
constexpr int most_shards = 100'000;
constexpr unsigned random_seeds = 1'000'000;  // short enough to type again

double parse_fraction(const std::string& text) {
  const double fraction = parse_number<double>(text).value_or(0);
  if (fraction >= 1 && std::isfinite(fraction)) return fraction;
  throw InputError(fmt::format(
      "--fraction F tries one in F configurations, so it must be 1 or more, not '{}'", text));
}

// N/N is 0/N, so that they can be counted from 0 or from 1.
Shard parse_shard(const Text& text) {
  if (!text) return {};
  const auto slash = std::min(text->find('/'), text->size());
  const auto index = parse_number<int>(text->substr(0, slash));
  const auto count = parse_number<int>(text->substr(std::min(slash + 1, text->size())));
  if (index && count && *index >= 0 && *index <= *count && *count > 0 && *count <= most_shards)
    return {*index % *count, *count};
  throw InputError(fmt::format(
      "--shard must be I/N, with I from 0 to N and N from 1 to {}, not '{}'", most_shards, *text));
}

}  // namespace

void declare_strategy(Flags& flags, Text& name) {
  std::vector<std::string> names;
  for (const auto& entry : strategies()) names.push_back(entry.name);
  names.front() += " (default)";
  flags.option("--strategy", "NAME", name, join(names));
}

const StrategyEntry& chosen_strategy(const Text& name) {
  return name ? find_strategy(*name) : strategies().front();
}

std::uint64_t parse_seed(const std::string& text) {
  return static_cast<std::uint64_t>(
      parse_integer("--seed", text, 0, std::numeric_limits<std::int64_t>::max()));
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
  return values;
}

void SearchFlags::declare(Flags& flags) {
  flags.option(
      "--budget", "TIME", budget_,
      "Such as 90s or 5m, for all, with the checks (default: 60s, or 20s for each of a list)");
  flags.option("--evaluations", "N", evaluations_,
               "Stop after N new trials of each kernel; lifts the default budget");
  flags.option("--fraction", "F", fraction_, "As --evaluations, for one in F of the space");
  flags.toggle("--no-early-stop", no_early_stop_,
               "Use the whole budget, even if it seems not to pay");
  declare_strategy(flags, strategy_);
  flags.option("--space", "NAME|FILE", space_, "wide (default), stock, or a JSON file");
  flags.option("--starts", "FILE", starts_, "Starting points, instead of the built-in ones");
  flags.toggle("--cold", cold_, "Begin from neither starting points nor other stored winners");
  flags.option("--seed", "N", seed_, "Repeats a search's choices (default: random)");
  flags.option("--jobs", "N", jobs_, "Workers that compile side by side (default: one per core)");
  flags.option("--threads", "N", jobs_, "");  // CLBlast's name for it
  flags.option("--runs", "N", runs_,
               "Time each candidate N times (default: until its times agree)");
  flags.toggle("--retry-failed", retry_failed_, "Try stored failures again");
  flags.option("--shard", "I/N", shard_, "Search only one of N parts of the space");
  flags.option("--part-of", "JOB", part_of_,
               "Store the run under this name; its earlier trials count toward --evaluations");
  flags.option("--final-of", "JOB", final_of_, "Do not search; hold a final of that job's winners");
}

SearchFlags SearchFlags::for_part(int part, int parts) const {
  auto flags = *this;
  if (parts == 1) return flags;
  const auto shard = parse_shard(shard_).part(part, parts);
  flags.shard_ = fmt::format("{}/{}", shard.index, shard.count);
  if (evaluations_) {
    const auto all = parse_integer("--evaluations", *evaluations_, 1);
    flags.evaluations_ =
        std::to_string(std::max<std::int64_t>(1, (all + parts - 1 - part) / parts));
  }
  return flags;
}

SearchFlags SearchFlags::for_final_of(const std::string& job) const {
  SearchFlags flags;
  flags.space_ = space_;
  flags.jobs_ = jobs_;
  flags.final_of_ = job;
  return flags;
}

void SearchFlags::adopt_budget(const Entry& file) {
  if (budget_ || evaluations_ || fraction_ || final_of_) return;
  for (const auto& budget : file.items_at("Budget")) {
    const auto type = budget.at("Type").keyword(
        {"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
    const double value = budget.at("BudgetValue").positive();
    if (type == "TuningDuration") budget_ = fmt::format("{:f}", value);
    if (type == "ConfigurationCount")
      evaluations_ = fmt::format("{:.0f}", std::min<double>(std::ceil(value), largest_count));
    if (type != "ConfigurationFraction") continue;
    if (value > 1) budget.at("BudgetValue").fail("a fraction is at most 1");
    fraction_ = fmt::format("{}", 1 / value);
  }
}

SearchSettings SearchFlags::settings(std::size_t problems, bool as_stock) const {
  if (cold_ && starts_) throw InputError("give either --cold or --starts");
  const bool is_counted = final_of_ || evaluations_ || (fraction_ && !as_stock);
  SearchSettings settings{
      .strategy = &chosen_strategy(strategy_),
      .space = space_.value_or("wide"),
      .starts_file = starts_,
      .seed = seed_ ? parse_seed(*seed_) : std::random_device()() % random_seeds,
      .cold = cold_,
      .may_stop_early = !no_early_stop_ && !is_counted,
      .retry_failed = retry_failed_,
      .shard = parse_shard(shard_),
      .part_of = part_of_,
      .final_of = final_of_,
      .as_stock = as_stock};
  if (budget_) {
    settings.budget_s = parse_duration("--budget", *budget_);
    settings.is_budget_given = true;
  } else if (!is_counted) {
    settings.budget_s =
        std::max(default_budget_s, default_budget_each_s * static_cast<double>(problems));
  }
  if (evaluations_) settings.evaluations = parse_integer("--evaluations", *evaluations_, 1);
  if (fraction_) settings.fraction = parse_fraction(*fraction_);
  if (jobs_) settings.jobs = parse_integer("--jobs", *jobs_, 1, most_jobs);
  if (runs_) settings.runs = parse_integer("--runs", *runs_, 1, most_runs);
  return settings;
}

}  // namespace tuner::cli
