#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "tools/cli/table.hpp"
#include "tools/cli/target.hpp"
#include "tuner/json.hpp"

namespace tuner::cli {
namespace {

double gflops(const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  return kernels::find_kernel(problem.kernel).operations(problem) / winner.standing.time_ms / 1e6;
}

Json to_json(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  return {{"device", device.name},
          {"device_id", device.hardware_id()},
          {"host", device.host},
          {"driver", device.driver},
          {"library", software.path},
          {"library_id", software.id},
          {"build_options", software.build_options},
          {"kernel", problem.kernel},
          {"precision", number(problem.precision)},
          {"problem", problem.arguments},
          {"parameters", winner.standing.configuration},
          {"time_ms", winner.standing.time_ms},
          {"gflops", gflops(winner)},
          {"speedup",
           winner.baseline_ms ? Json(*winner.baseline_ms / winner.standing.time_ms) : Json()},
          {"threshold", winner.threshold ? Json(*winner.threshold) : Json()},
          {"verified", winner.verified},
          {"run", winner.run_id},
          {"tuned_at", winner.tuned_at}};
}

void print_text(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto& standing = winner.standing;
  auto speed = fmt::format("{}, {:.1f} GFLOPS", format_ms(standing.time_ms), gflops(winner));
  if (standing.is_baseline) {
    speed += "; these are the library's own parameters";
  } else if (winner.baseline_ms) {
    speed += fmt::format(", {:.2f}× as fast as the library's own",
                         *winner.baseline_ms / standing.time_ms);
  }
  Table table{{"parameters", to_text(standing.configuration)}, {"speed", speed}};
  if (const auto& threshold = winner.threshold) {
    table.push_back({"threshold", fmt::format("{}={}{}", threshold->parameter, threshold->after,
                                              threshold->winner_is_used
                                                  ? ""
                                                  : ", under which this size does not use them")});
  }
  table.push_back(
      {"verified", winner.verified ? "yes" : "NO: it failed a later check; tune again"});
  table.push_back(
      {"tuned", fmt::format("{} on {}, driver {}, {} {}", winner.tuned_at.substr(0, 10),
                            device.host, device.driver, software.path, software.build_options)});
  for (const auto& defect : kernels::find_kernel(problem.kernel).defects(standing.configuration)) {
    table.push_back({"warning", defect.text});
  }
  fmt::print("{} on {}\n", to_text(problem), device.name);
  print_table(table, "  ");
}

class Best final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"best", "Show the stored winners, the latest first",
            "tuner best --kernel xgemm --precision 32"};
  }

  void declare(Flags& flags) override {
    problem_.declare_as_filter(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    const db::Database database(common_.database_path(), db::Access::read);
    const auto winners = select_winners(database, problem_, device_);
    if (winners.empty()) {
      fmt::print(
          stderr, "{} {}; 'tuner tune' stores winners.\n", database.path().string(),
          std::filesystem::exists(database.path()) ? "holds no such winner" : "does not exist");
    }
    if (common_.json) {
      auto list = Json::array();
      for (const auto& winner : winners) list.push_back(to_json(winner));
      fmt::print("{}\n", dump(list, 2));
      return 0;
    }
    for (const auto& winner : winners) {
      if (&winner != &winners.front()) fmt::print("\n");
      print_text(winner);
    }
    return 0;
  }

 private:
  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> best_command() { return std::make_unique<Best>(); }

}  // namespace tuner::cli
