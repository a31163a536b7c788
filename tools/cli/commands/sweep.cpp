#include <fmt/core.h>

#include "tools/app/explore.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

class Sweep final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"sweep", "Time one parameter over a range, with the others held still",
            "tuner sweep --kernel xgemm --range KWG=16:64:16"};
  }

  void declare(Flags& flags) override {
    problem_.declare(flags);
    flags.option("--range", "NAME=FROM:TO:STEP", range_, "The parameter and its values");
    flags.option("--set", "\"A=1 B=2\"", set_, "The other parameters (default: the current ones)");
    device_.declare(flags);
    common_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    const auto problem = problem_.choice().problem();
    if (!range_) throw InputError("--range is missing; write it as NAME=FROM:TO:STEP");
    const auto [parameter, trials] = app::sweep(
        common_.job_context(),
        {problem, device_, parse_sweep_range(*range_), parse_assignments(set_.value_or(""))});
    print(trials, parameter);
    const auto failed = [](const Trial& trial) { return is_failure(trial.status); };
    return std::ranges::all_of(trials, failed) ? 1 : 0;
  }

 private:
  void print(const std::vector<Trial>& trials, const std::string& parameter) const {
    auto list = Json::array();
    Table table{{parameter, "time", "spread", "status"}};
    for (const auto& trial : trials) {
      Json entry{{"parameters", trial.configuration},
                 {"status", to_text(trial.status)},
                 {"cause", trial.cause},
                 {"time_ms", nullptr}};
      const auto value = to_text(trial.configuration.at(parameter));
      if (is_failure(trial.status)) {
        table.push_back({value, "", "", fmt::format("{}: {}", to_text(trial.status), trial.cause)});
      } else {
        const auto& samples = trial.measurements.front().samples;
        const double spread = relative_spread(times_ms(samples, trusted_clock(samples)));
        entry["time_ms"] = median_ms(samples);
        table.push_back(
            {value, format_ms(median_ms(samples)), fmt::format("±{:.1f}%", 100 * spread), "ok"});
      }
      list.push_back(std::move(entry));
    }
    common_.json ? fmt::print("{}\n", dump(list, 2)) : print_table(table);
  }

  ProblemFlags problem_;
  Text range_;
  Text set_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() { return std::make_unique<Sweep>(); }

}  // namespace tuner::cli
