#include <fmt/core.h>

#include <utility>

#include "db/formats/measured_space.hpp"
#include "tools/app/explore.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/flags/objective_flags.hpp"
#include "tools/cli/flags/search_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

constexpr std::int64_t most_seeds = 100'000;

// After this many evaluations, or at the end of a run that has fewer.
double mean_fraction(const std::vector<ReplayRun>& runs, std::size_t evaluations) {
  double sum = 0;
  for (const auto& run : runs)
    sum += run.fractions.at(std::min(evaluations, run.fractions.size()) - 1);
  return sum / static_cast<double>(runs.size());
}

class ReplayCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"replay", "Run a search strategy on a fully measured space, without a device",
            "tuner replay gemm.json.gz --strategy guided --evaluations 100 --seeds 40"};
  }

  void declare(Flags& flags) override {
    flags.operand("FILE", file_, "Results of Kernel Tuner, T4, KTT or CLTune, plain or gzipped");
    declare_strategy(flags, strategy_);
    flags.option("--evaluations", "N", evaluations_,
                 "Distinct configurations per run (default: 100)");
    flags.option("--seeds", "R", seeds_, "The number of runs (default: 1)");
    flags.option("--seed", "N", seed_, "The first run's seed; the others count up (default: 0)");
    objective_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    const auto& strategy = chosen_strategy(strategy_);
    const auto evaluations = static_cast<std::size_t>(
        app::parse_integer("--evaluations", evaluations_.value_or("100"), 1));
    const auto seeds = static_cast<std::size_t>(
        app::parse_integer("--seeds", seeds_.value_or("1"), 1, most_seeds));
    const auto first_seed = parse_seed(seed_.value_or("0"));
    const auto replay = load();
    const auto runs = app::replay_seeds(replay, strategy, evaluations, first_seed, seeds);
    common_.json ? print_json(replay, strategy, runs) : print_text(replay, strategy, runs);
    return 0;
  }

 private:
  [[nodiscard]] Replay load() {
    read_ = db::read_measured_space(file_, objective_.objective());
    try {
      return Replay(std::exchange(read_.space, {}));
    } catch (const InputError& error) {
      throw InputError(file_ + ": " + error.what());
    }
  }

  void print_json(const Replay& replay, const StrategyEntry& strategy,
                  const std::vector<ReplayRun>& runs) const {
    const auto evaluations = runs.front().visited.size();
    Json out{{"strategy", strategy.name},
             {"evaluations", evaluations},
             {"configurations", replay.space().size()},
             {"objective", read_.objective},
             {"optimum", read_.optimum},
             {"optimum_ms", read_.optimum_ms},
             {"fraction_of_optimum", mean_fraction(runs, evaluations)}};
    for (std::size_t i = 1; i <= evaluations; ++i) out["curve"].push_back(mean_fraction(runs, i));
    for (const auto& run : runs) {
      Json entry{{"seed", run.seed},
                 {"fraction_of_optimum", run.fractions.back()},
                 {"converged_at", run.converged_at ? Json(*run.converged_at) : Json()}};
      for (const auto& point : run.visited)
        entry["visited"].push_back(replay.space().configuration(point));
      out["runs"].push_back(std::move(entry));
    }
    fmt::print("{}\n", dump(out));
  }

  void print_text(const Replay& replay, const StrategyEntry& strategy,
                  const std::vector<ReplayRun>& runs) const {
    const auto best = db::is_time(read_.objective)
                          ? "takes " + format_ms(read_.optimum_ms)
                          : fmt::format("has {} {:g}", read_.objective, read_.optimum);
    fmt::print("{} on {} configurations, the best of which {}; mean of {} run{}\n", strategy.name,
               replay.space().size(), best, runs.size(), runs.size() == 1 ? "" : "s");
    const auto last = runs.front().visited.size();
    Table table{{"evaluations", "fraction of the optimum"}};
    for (std::size_t count = 25; table.size() == 1 || count / 2 < last; count *= 2) {
      table.push_back({std::to_string(std::min(count, last)),
                       fmt::format("{:.3f}", mean_fraction(runs, count))});
    }
    print_table(table, "  ");
  }

  std::string file_;
  Text strategy_;
  Text evaluations_;
  Text seeds_;
  Text seed_;
  ObjectiveFlags objective_;
  CommonFlags common_;
  db::MeasuredSpaceFile read_;
};

}  // namespace

std::unique_ptr<Command> replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace tuner::cli
