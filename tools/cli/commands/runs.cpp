#include "tools/app/upkeep/runs.hpp"

#include <fmt/core.h>

#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/run_list.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"

namespace tuner::cli {
namespace {

class Runs final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"runs", "List the stored runs: the latest first, and imported ones last",
            "tuner runs --kernel xgemm --device 0"};
  }

  void declare(Flags& flags) override {
    filter_.declare(flags);
    flags.option("--limit", "N", limit_,
                 "List this many, or all (default: 30, and all with --json)");
    common_.declare(flags);
  }

  int run() override {
    const auto context = common_.context();
    const auto limit = limit_.value_or(common_.json ? "all" : "30");
    const auto most = static_cast<std::size_t>(
        limit == "all" ? app::largest_count : app::parse_integer("--limit", limit, 1));
    const db::Database database(context.database, db::Access::read);
    auto runs = app::select(db::stored_runs(database), filter_.selection(context));
    app::put_own_runs_first(runs);
    const auto untimed = std::erase_if(runs, [&](const db::StoredRun& run) {
      return run.settings.contains(db::untimed_set_setting) && !filter_.device.is_given();
    });
    if (untimed > 0)
      log::info("Note: {} sets from CLBlast's source are left out; --device lists a device's.",
                untimed);
    if (runs.empty() && untimed == 0)
      log::info("{} holds no such run; 'tuner tune' stores some.", database.path().string());
    if (common_.json) {
      auto list = Json::array();
      for (const auto& run : std::span(runs).first(std::min(most, runs.size())))
        list.push_back(app::run_json(database, run));
      fmt::print("{}\n", dump(list, 2));
    } else if (!runs.empty()) {
      print_runs(database, runs, most);
    }
    return 0;
  }

 private:
  SelectionFlags filter_;
  Text limit_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> runs_command() { return std::make_unique<Runs>(); }

}  // namespace tuner::cli
