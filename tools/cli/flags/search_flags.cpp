#include "tools/cli/flags/search_flags.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tools/app/values.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

constexpr int most_shards = 100'000;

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
      app::parse_integer("--seed", text, 0, std::numeric_limits<std::int64_t>::max()));
}

void SearchFlags::declare(Flags& flags) {
  flags.option("--budget", "TIME", budget_,
               "Time for the whole command, such as 90s or 5m (default: 60s, less on a GPU; for a "
               "list of over three, 20s each)");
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

SearchFlags SearchFlags::for_final_of(const std::string& job) const {
  SearchFlags flags;
  flags.space_ = space_;
  flags.jobs_ = jobs_;
  flags.final_of_ = job;
  return flags;
}

app::SearchSettings SearchFlags::settings() const {
  app::SearchSettings settings{.strategy = &chosen_strategy(strategy_),
                               .space = space_.value_or("wide"),
                               .starts_file = starts_,
                               .cold = cold_,
                               .may_stop_early = !no_early_stop_,
                               .retry_failed = retry_failed_,
                               .shard = parse_shard(shard_),
                               .part_of = part_of_,
                               .final_of = final_of_};
  if (seed_) settings.seed = parse_seed(*seed_);
  if (budget_) settings.budget_s = app::parse_duration("--budget", *budget_);
  if (evaluations_) settings.evaluations = app::parse_integer("--evaluations", *evaluations_, 1);
  if (fraction_) settings.fraction = parse_fraction(*fraction_);
  if (jobs_) settings.jobs = app::parse_integer("--jobs", *jobs_, 1, app::most_jobs);
  if (runs_) settings.runs = app::parse_integer("--runs", *runs_, 1, app::most_runs);
  return settings;
}

}  // namespace tuner::cli
