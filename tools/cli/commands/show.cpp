#include <fmt/core.h>

#include <algorithm>

#include "db/result_index.hpp"
#include "tools/app/upkeep/runs.hpp"
#include "tools/app/winner_json.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

void print_head(const db::StoredRun& run, const std::optional<db::Winner>& winner) {
  const auto& [device, software, problem] = run.subject;
  Table table{{"problem", app::describe_problem(run)},
              {"command", run.command},
              {"started", run.started_at},
              {"device", app::full_name(device)},
              {"host", device.host},
              {"driver", device.driver},
              {problem.precision == Precision::unstated ? "file" : "library", software.path},
              {"imported", run.source},
              {"settings", to_text(run.settings)}};
  if (winner) {
    const auto& standing = winner->standing;
    table.push_back({"winner", to_text(standing.configuration)});
    if (app::has_time(*winner)) table.push_back({"time", format_ms(standing.time_ms)});
    if (winner->baseline_ms)
      table.push_back(
          {"speed-up", fmt::format("{:.2f}×", *winner->baseline_ms / standing.time_ms)});
    table.push_back({"verified", app::verification_text(*winner)});
  }
  std::erase_if(table, [](const auto& row) { return row.back().empty(); });
  fmt::print("Run {}\n", printable(run.id));
  print_table(table, "  ");
}

void print_trial(const db::Row& row) {
  fmt::print("{}\n",
             printable(fmt::format("{:>5}  {:<12}  {:<13}  {:>10}  {}", row.integer("sequence"),
                                   row.text("purpose"), row.text("status"),
                                   row.is_null("time_ms") ? "" : format_ms(row.real("time_ms")),
                                   to_text(db::read_values(row.text("configuration"))))));
  if (row.view("cause").empty()) return;
  for (auto line : lines_of(row.view("cause"))) {
    std::ranges::replace(line, '\t', ' ');
    fmt::print("{}{}\n", line.empty() ? "" : "         ", printable(line));
  }
}

class Show final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"show", "Show a run and its trials, with the compiler's log of those that failed",
            "tuner show 3f2a9c1e --failed"};
  }

  void declare(Flags& flags) override {
    flags.operand("RUN", run_, "Its id or the start of it, as 'tuner runs' lists them");
    flags.toggle("--failed", only_failed_, "Leave out the trials that were right");
    common_.declare(flags);
  }

  int run() override {
    const db::Database database(common_.context().database, db::Access::read);
    const auto all = db::stored_runs(database);
    const auto& run = app::run_named(all, run_);
    std::optional<db::Winner> winner;
    for (auto& each :
         db::ResultIndex(database, run.subject.problem.kernel).run_winners(db::Samples::skip)) {
      if (each.run_id == run.id) winner = std::move(each);
    }
    const auto which = only_failed_ ? db::Trials::failed : db::Trials::all;
    if (!common_.json) {
      print_head(run, winner);
      fmt::print("\n");
      db::for_each_trial(database, run.id, which, print_trial);
      return 0;
    }
    auto out = app::run_json(database, run);
    out["settings"] = run.settings;
    out["winner"] = winner ? app::winner_json(*winner) : Json();
    auto& trials = out["trials"] = Json::array();
    db::for_each_trial(database, run.id, which,
                       [&](const db::Row& row) { trials.push_back(app::trial_json(row)); });
    fmt::print("{}\n", dump(out, 2));
    return 0;
  }

 private:
  std::string run_;
  bool only_failed_ = false;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> show_command() { return std::make_unique<Show>(); }

}  // namespace tuner::cli
