#include <fmt/core.h>

#include "db/result_index.hpp"
#include "kernels/native/catalogue.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/print/table.hpp"
#include "tools/cli/print/workload_summary.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

void print_text(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto& standing = winner.standing;
  auto speed = format_ms(standing.time_ms) + (is_sweep(problem) ? " on average" : "");
  if (const auto rate = rates(problem, standing.time_ms).text(); !rate.empty())
    speed += ", " + rate;
  const bool is_clblasts =
      problem.precision != Precision::unstated && kernels::native::kernel_of(problem) == nullptr;
  if (standing.is_baseline) {
    speed += !is_clblasts ? "; this is the baseline" : "; these are the library's own parameters";
  } else if (winner.baseline_ms) {
    speed += fmt::format(", {:.2f}× as fast as {}", *winner.baseline_ms / standing.time_ms,
                         !is_clblasts ? "the baseline" : "the library's own");
  }
  Table table{{"parameters", to_text(standing.configuration)}};
  if (!has_score_for_time(winner)) table.push_back({"speed", speed});
  if (const auto& threshold = winner.threshold; threshold && !is_sweep(problem)) {
    table.push_back({"threshold", fmt::format("{}={}{}", threshold->parameter, threshold->after,
                                              threshold->winner_is_used
                                                  ? ""
                                                  : ", under which this size does not use them")});
  }
  table.push_back({"verified", verification_text(winner)});
  if (!software.id.empty()) {
    table.push_back(
        {"tuned", fmt::format("{} on {}, driver {}{}{} {}", winner.tuned_at.substr(0, 10),
                              device.host, device.driver, software.path.empty() ? "" : ", ",
                              software.path, software.build_options)});
  }
  if (winner.source) table.push_back({"imported", "from " + *winner.source});
  for (const auto& fault : warnings(problem, standing.configuration))
    table.push_back({"warning", fault});
  fmt::print("{}\n", printable(to_text(problem) + " on " + full_name(device)));
  print_table(table, "  ");
}

Json table_json(const db::StoredTable& stored) {
  const auto& [device, software, problem] = stored.subject;
  const auto& dispatch = stored.dispatch;
  double time_ms = 0;
  for (const auto& call : dispatch.calls) time_ms += call.count * call.ms_under(call.set);
  return {{"device", device.name},
          {"architecture", device.architecture()},
          {"kernel", problem.kernel},
          {"precision", number(problem.precision)},
          {"problem", problem.arguments},
          {"parameters", dispatch.sets.empty() ? dispatch.own : dispatch.sets.front()},
          {"time_ms", time_ms},
          {"verified", stored.verified},
          {"lineup", dispatch}};
}

class Best final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"best", "Show the stored winners, imported ones too, the latest first",
            "tuner best --kernel xgemm --precision 32"};
  }

  void declare(Flags& flags) override {
    problem_.declare_as_filter(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    const db::Database database(common_.database_path(), db::Access::read);
    const db::ResultIndex index(database);
    auto winners = index.winners(db::Samples::skip);
    narrow(winners, problem_, device_);
    // A script that reads the kernels' winners gets no other entries unless it asks.
    const bool shows_tables = !common_.json || lower_case(problem_.kernel_name.value_or("")) ==
                                                   kernels::calls::problem_name;
    auto dispatch_tables = shows_tables ? index.dispatch_tables() : std::vector<db::StoredTable>();
    narrow(dispatch_tables, problem_, device_);
    if (winners.empty() && dispatch_tables.empty()) {
      fmt::print(
          stderr, "{} {}; 'tuner tune' stores winners.\n", database.path().string(),
          std::filesystem::exists(database.path()) ? "holds no such winner" : "does not exist");
    }
    if (common_.json) {
      auto list = Json::array();
      for (const auto& winner : winners) list.push_back(winner_json(winner));
      for (const auto& stored : dispatch_tables) list.push_back(table_json(stored));
      fmt::print("{}\n", dump(list, 2));
      return 0;
    }
    for (const auto& winner : winners) {
      if (&winner != &winners.front()) fmt::print("\n");
      print_text(winner);
    }
    for (const auto& stored : dispatch_tables) {
      if (!winners.empty() || &stored != &dispatch_tables.front()) fmt::print("\n");
      fmt::print(
          "{}{}\n",
          printable(to_text(stored.subject.problem) + " on " + full_name(stored.subject.device)),
          stored.verified ? "" : "; NOT verified here");
      print_dispatch_table(stored.dispatch);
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
