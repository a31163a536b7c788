#include <fmt/core.h>

#include "db/result_index.hpp"
#include "kernels/native/catalogue.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/summary.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

void print_text(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto& standing = winner.standing;
  auto speed = format_ms(standing.time_ms) + (app::is_sweep(problem) ? " on average" : "");
  if (const auto rate = app::rates(problem, standing.time_ms).text(); !rate.empty())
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
  if (!app::has_score_for_time(winner)) table.push_back({"speed", speed});
  if (const auto& threshold = winner.threshold; threshold && !app::is_sweep(problem)) {
    table.push_back({"threshold", fmt::format("{}={}{}", threshold->parameter, threshold->after,
                                              threshold->winner_is_used
                                                  ? ""
                                                  : ", under which this size does not use them")});
  }
  table.push_back({"verified", app::verification_text(winner)});
  if (!software.id.empty()) {
    table.push_back(
        {"tuned", fmt::format("{} on {}, driver {}{}{} {}", winner.tuned_at.substr(0, 10),
                              device.host, device.driver, software.path.empty() ? "" : ", ",
                              software.path, software.build_options)});
  }
  if (winner.source) table.push_back({"imported", "from " + *winner.source});
  for (const auto& fault : app::warnings(problem, standing.configuration))
    table.push_back({"warning", fault});
  fmt::print("{}\n", printable(to_text(problem) + " on " + app::full_name(device)));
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
    filter_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    const auto context = common_.context();
    const auto selection = filter_.selection(context);
    const db::Database database(context.database, db::Access::read);
    const db::ResultIndex index(database);
    const auto winners = app::select(index.winners(db::Samples::skip), selection);
    // A script that reads the kernels' winners gets no other entries unless it asks.
    const bool shows_tables = !common_.json || lower_case(selection.problem.kernel.value_or("")) ==
                                                   kernels::calls::problem_name;
    const auto dispatch_tables = app::select(
        shows_tables ? index.dispatch_tables() : std::vector<db::StoredTable>(), selection);
    if (winners.empty() && dispatch_tables.empty()) {
      log::info(
          "{} {}; 'tuner tune' stores winners.", database.path().string(),
          std::filesystem::exists(database.path()) ? "holds no such winner" : "does not exist");
    }
    if (common_.json) {
      auto list = Json::array();
      for (const auto& winner : winners) list.push_back(app::winner_json(winner));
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
      fmt::print("{}{}\n",
                 printable(to_text(stored.subject.problem) + " on " +
                           app::full_name(stored.subject.device)),
                 stored.verified ? "" : "; NOT verified here");
      print_dispatch_table(stored.dispatch);
    }
    return 0;
  }

 private:
  SelectionFlags filter_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> best_command() { return std::make_unique<Best>(); }

}  // namespace tuner::cli
