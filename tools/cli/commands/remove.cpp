#include <fmt/core.h>

#include <iostream>

#include "tools/app/upkeep/removal.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/run_list.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

void print_removal(const db::Database& database, const app::Removal& removal, std::FILE* to) {
  constexpr std::size_t most_listed = 30;
  const std::span runs(removal.runs);
  fmt::print(to, "This removes {} with {} from {}:\n", counted(std::ssize(runs), "run"),
             counted(removal.trials, "trial"), database.path().string());
  print_runs(database, runs.first(runs.size() - removal.withdrawn), most_listed, to);
  if (removal.withdrawn == 0) return;
  fmt::print(to,
             "These go too, since their winners failed a check above and would be used again:\n");
  print_runs(database, runs.last(removal.withdrawn), most_listed, to);
}

bool is_confirmed() {
  std::fflush(stdout);
  fmt::print(stderr, "Remove them? [y/N] ");
  std::string answer;
  if (!std::getline(std::cin, answer)) fmt::print(stderr, "\n");
  answer = lower_case(trimmed(answer));
  return answer == "y" || answer == "yes";
}

class Remove final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"remove", "Delete runs, after saying which and asking", "tuner remove --run 3f2a9c1e"};
  }

  void declare(Flags& flags) override {
    flags.option("--run", "ID", runs_, "Its id or the start of it; or a list such as a,b");
    filter_.declare(flags);
    flags.option("--source", "TEXT", source_,
                 "What was imported from a path or a server that has this text");
    flags.toggle("--yes", is_sure_, "Do not ask");
    common_.declare(flags);
  }

  int run() override {
    const auto context = common_.context();
    app::RemovalRequest request{.source = source_};
    request.selection = filter_.selection(context);
    if (runs_) request.runs = app::split_list(*runs_);
    app::Removal removal;
    {
      const db::Database database(context.database, db::Access::read);
      removal = app::plan_removal(database, request);
      if (!common_.json || !is_sure_)
        print_removal(database, removal, common_.json ? stderr : stdout);
    }
    if (!is_sure_ && !is_confirmed())
      throw JobError("nothing was removed; --yes removes without asking");
    db::Database database(context.database, db::Access::write);
    app::remove(database, removal);
    if (common_.json) {
      fmt::print("{}\n", dump(app::removal_json(removal, true), 2));
    } else {
      fmt::print("Removed {}.\n", counted(std::ssize(removal.runs), "run"));
    }
    return 0;
  }

 private:
  Text runs_;
  SelectionFlags filter_;
  Text source_;
  bool is_sure_ = false;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> remove_command() { return std::make_unique<Remove>(); }

}  // namespace tuner::cli
