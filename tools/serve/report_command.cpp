#include <fmt/core.h>

#include "tools/app/output_guard.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/suites/against.hpp"
#include "tools/serve/page.hpp"
#include "tools/serve/pictures.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"

namespace tuner::cli {
namespace {

// Each takes up to 100 kB.
constexpr std::size_t most_reported_runs = 100;

class Report final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"report", "Write a page of plots, as one file that works offline",
            "tuner report --output report.html"};
  }

  void declare(Flags& flags) override {
    flags.option("--output", "FILE", output_, "The page, or - for standard output");
    problem_.declare_as_filter(flags);
    device_.declare(flags);
    common_.declare(flags);
  }

  int run() override {
    if (!output_) throw InputError("--output is missing; name a file such as report.html");
    if (*output_ != "-") require_output_file(*output_);
    const db::Database database(common_.database_path(), db::Access::read);
    std::string html;
    database.snapshot([&] { html = service::page(answers(database)); });
    if (is_standard_output(*output_)) {
      fmt::print("{}", html);
      return 0;
    }
    write_file(*output_, html);
    fmt::print("{}\n", common_.json ? dump({{"files", {*output_}}}, 2) : *output_);
    return 0;
  }

 private:
  [[nodiscard]] Json answers(const db::Database& database) const {
    auto winners = select_winners(database, problem_, device_);
    order_by_merit(winners);
    const auto runs = select_runs(database, problem_, device_);
    if (runs.empty())
      fmt::print(stderr, "Note: {} holds no such results, so the page is empty.\n",
                 database.path().string());
    Json all{{"/winners", service::winners_json(winners)},
             {"/suites", service::suites_json(database, runs)}};
    auto listed = Json::array();
    std::size_t total = 0;
    for (const auto& run : runs) {
      if (run.command == "verify" || run.command == bench::stored_name ||
          ++total > most_reported_runs)
        continue;
      listed.push_back(service::run_json(database, run));
      all["/runs/" + run.id] = service::run_picture(database, run);
    }
    if (total > most_reported_runs)
      fmt::print(stderr,
                 "Note: the latest {} of {} runs are drawn; --kernel and --device choose others.\n",
                 most_reported_runs, total);
    all["/runs"] = {{"runs", listed}, {"total", total}};
    return all;
  }

  Text output_;
  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }

}  // namespace tuner::cli
