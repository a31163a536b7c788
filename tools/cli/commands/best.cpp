#include <fmt/core.h>

#include "db/result_index.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/app/curve.hpp"
#include "tools/app/energy_front.hpp"
#include "tools/app/findings.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/spread_view.hpp"
#include "tools/cli/print/summary.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

bool has_partners(const Problem& problem) {
  const auto* family = kernels::calls::family_led_by(problem.kernel);
  return family != nullptr && (family->name == "gemm" || family->name == "gemv");
}

void print_table_text(const db::StoredTable& stored, bool with_calls) {
  const auto& [device, software, problem] = stored.subject;
  const bool is_spread = kernels::calls::is_spread(problem);
  const auto title = is_spread || stored.settings.contains("workload")
                         ? app::describe_problem(stored)
                         : to_text(problem);
  fmt::print("{}{}\n", printable(title + " on " + app::full_name(device)),
             stored.verified ? "" : "; NOT verified here");
  if (with_calls || !is_spread) return print_dispatch_table(stored.dispatch);
  print_table({{"all sizes", speedups_text(problem, stored.dispatch, std::nullopt)}}, "  ");
}

std::string speed_text(const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  const auto& standing = winner.standing;
  auto speed = format_ms(standing.time_ms) + (app::is_sweep(problem) ? " on average" : "");
  if (const auto rate = app::rates(winner).text(); !rate.empty()) speed += ", " + rate;
  const bool is_clblasts = kernels::is_for_clblast(problem);
  if (standing.is_baseline) {
    speed += !is_clblasts ? "; this is the baseline" : "; these are CLBlast's default parameters";
  } else if (winner.baseline_ms) {
    speed += fmt::format(", {:.2f}× as fast as {}", *winner.baseline_ms / standing.time_ms,
                         !is_clblasts ? "the baseline" : "the defaults");
  }
  return speed;
}

void print_text(const db::Winner& winner, bool with_curve) {
  const auto& [device, software, problem] = winner.subject;
  const auto& standing = winner.standing;
  Table table{{"parameters", to_text(standing.configuration)}};
  if (app::has_time(winner)) table.push_back({"speed", speed_text(winner)});
  if (!winner.is_timed())
    table.push_back({"speed", "no time: CLBlast's source lists only the parameters"});
  if (const auto point = app::energy_point(standing)) table.push_back({"energy", point->text()});
  if (const auto limit = app::share_of_limit(winner)) table.push_back({"limit", limit->text()});
  if (const auto& spread = winner.spread; app::speedups_of(spread.get()))
    table.push_back(
        {"all sizes", speedups_text(problem, *spread, spread->single()) +
                          (has_partners(problem) ? ", with its family's other winners" : "")});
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
  if (winner.spread && winner.spread->calls.size() > 1 && with_curve)
    print_curve(problem, *winner.spread,
                winner.spread->sets.size() > 1 && !kernels::is_for_clblast(problem)
                    ? winner.spread.get()
                    : nullptr);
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
          {"parameters", dispatch.sets.empty() ? dispatch.defaults : dispatch.sets.front()},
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
    auto winners = index.winners(db::Samples::skip, db::any_criterion);
    if (selection.device || selection.device_name)
      std::ranges::move(db::untimed_sets(database), std::back_inserter(winners));
    winners = app::select(std::move(winners), selection);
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
      print_text(winner, winners.size() == 1 || selection.problem.kernel);
    }
    for (const auto& stored : dispatch_tables) {
      if (!winners.empty() || &stored != &dispatch_tables.front()) fmt::print("\n");
      print_table_text(stored, selection.problem.kernel.has_value());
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
