#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "kernels/catalogue.hpp"
#include "kernels/source/kernel.hpp"
#include "kernels/spaces.hpp"
#include "tools/cli/clblast_folder.hpp"
#include "tools/cli/kernel_run.hpp"
#include "tools/cli/opencl_header.hpp"
#include "tools/cli/output_path.hpp"
#include "tools/cli/stock.hpp"
#include "tools/cli/tune_workload.hpp"
#include "tools/cli/values.hpp"
#include "tuner/files.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

bool has_threshold_sweep(const std::vector<Problem>& problems, Precision precision) {
  return std::ranges::any_of(problems, [&](const Problem& problem) {
    return problem.precision == precision &&
           kernels::kernel_for(problem).info().method == kernels::Method::sweep;
  });
}

class Tune final : public Command {
 public:
  // With kernels, it stands in for the stock program that tunes those.
  explicit Tune(const Text& stock_kernels) : as_stock_(stock_kernels.has_value()) {
    if (!as_stock_) return;
    problem_.kernel_name = stock_kernels;
    device_.counts_within_platform = true;
    output_ = ".";
  }

  [[nodiscard]] CommandHelp help() const override {
    return {"tune", "Search for kernels' fastest correct parameters, and store them",
            "tuner --kernel xgemm --device 0 --precision 64 -m 2048 -n 2048 -k 512 --budget 2m\n"
            "  tuner --kernel all --precision 32,64 --budget 10m\n"
            "  tuner --kernel my_kernel.json\n"
            "  tuner tune --workload calls.csv --budget 3m"};
  }

  void declare(Flags& flags) override {
    problem_.declare_lists(flags);
    workload_.declare(flags);
    device_.declare(flags);
    search_.declare(flags);
    device_.declare_library(flags);
    flags.option("--output", "DIR", output_,
                 "Also export the winners there, as CLBlast's files or a T1 kernel's header");
    flags.toggle("--for-upstream", for_upstream_,
                 "Also time the stock tuners' sets, outside the budget, for CLBlast's database");
    common_.declare(flags);
    idle_.declare(flags);
  }

  int run() override {
    if (workload_.file) {
      if (output_ || for_upstream_)
        throw InputError(
            "CLBlast's files cannot hold a workload's sets; use 'tuner run', or 'tuner export "
            "--format header'");
      return tune_workload(workload_, problem_, device_, search_, common_);
    }
    if (workload_.most_sets) throw InputError("--max-sets goes with --workload");
    const double began_s = uptime_s();
    auto problems = problem_.problems();
    own_ = kernels::source::SourceKernel::of(problems.front());
    if (own_ != nullptr) search_.adopt_budget(own_->specification().file);
    const auto settings = search_.settings(problems.size(), as_stock_);
    require_sense(problems, settings);
    idle_.report();
    const auto device = device_.resolve();
    auto summaries = drop_unfit(problems, device);
    if (problems.empty()) return 0;

    ProgressDisplay display(problem_.is_list());
    try {
      Session session({device,
                       problems.front(),
                       device_.worker_command(),
                       settings.jobs,
                       began_s,
                       problems,
                       {},
                       settings.budget_s},
                      display);
      Shared shared{settings, session, display, common_.database_path()};
      auto tuned = tune(shared, problems);
      display.clear();
      if (!problem_.is_list() && tuned.front().error) throw JobError(*tuned.front().error);
      if (output_) export_winners(shared, tuned);
      summaries.insert(summaries.begin(), tuned.begin(), tuned.end());
    } catch (const JobError& error) {
      throw JobError(
          fmt::format("cannot tune {} on {}: {}",
                      problem_.is_list() ? *problem_.kernel_name : problems.front().kernel,
                      device.name, error.what()));
    }
    print(summaries, uptime_s() - began_s);
    return std::ranges::any_of(summaries,
                               [](const Summary& summary) { return summary.error.has_value(); })
               ? 1
               : 0;
  }

 private:
  void require_sense(const std::vector<Problem>& problems, const SearchSettings& settings) const {
    const bool has_one_kernel = problems.front().kernel == problems.back().kernel;
    if (!has_one_kernel && (settings.starts_file || !kernels::is_built_in_space(settings.space))) {
      throw InputError("a file for --space or --starts is for one kernel, not for a list of them");
    }
    if (own_ != nullptr && (for_upstream_ || lower_case(settings.space) != "wide")) {
      throw InputError(
          "--space and --for-upstream are for CLBlast's kernels; a T1 file holds its own space");
    }
    if (for_upstream_ && !problem_.given_sizes().empty()) {
      throw InputError(
          "--for-upstream uses the stock sizes, as CLBlast's database takes no others; leave the "
          "sizes out");
    }
    if (output_) require_output_folder(*output_);
  }

  // A list goes on without what the device cannot take. As a stock program would, and for
  // '--precision all', a precision that it lacks is skipped; anything else has failed.
  std::vector<Summary> drop_unfit(std::vector<Problem>& problems, const Device& device) const {
    std::vector<Summary> failures;
    std::erase_if(problems, [&](const Problem& problem) {
      try {
        kernels::require_fit(kernels::kernel_for(problem), problem, device);
        return false;
      } catch (const InputError& error) {
        const bool may_skip = as_stock_ || lower_case(problem_.precision.value_or("")) == "all";
        if (may_skip && !device.missing_extension(problem.precision).empty()) {
          fmt::print(stderr, "Skipped: {}\n", error.what());
        } else {
          failures.push_back(
              {.subject = {.device = device, .problem = problem}, .error = error.what()});
        }
        return true;
      }
    });
    if (problems.empty() && !failures.empty()) throw InputError(*failures.front().error);
    return failures;
  }

  std::vector<Summary> tune(Shared& shared, const std::vector<Problem>& problems) const {
    std::list<Run> runs;
    for (const auto& problem : problems) {
      runs.emplace_back(shared, problem,
                        !as_stock_ && !has_threshold_sweep(problems, problem.precision));
    }
    const auto& pool = shared.session.pool();
    const double before_s = pool.now();
    std::vector<Errand*> errands;
    for (auto& run : runs) {
      try {
        if (for_upstream_) run.survey_stock_space();
        errands.push_back(&run);
      } catch (const JobError& error) {
        run.give_up(error);
      }
    }
    const double deadline_s =
        shared.settings.budget_s.value_or(HUGE_VAL) + (for_upstream_ ? pool.now() - before_s : 0);
    shared.display.set_deadline(deadline_s);
    run_campaign(pool, errands, deadline_s);

    std::vector<Summary> summaries;
    for (const auto& run : runs) summaries.push_back(run.summary());
    return summaries;
  }

  void export_winners(Shared& shared, std::vector<Summary>& summaries) const {
    const auto winners = db::winners(shared.database());
    for (auto& summary : summaries) {
      const auto winner = std::ranges::find(winners, summary.run_id, &db::Winner::run_id);
      if (summary.error || winner == winners.end()) continue;
      if (own_ == nullptr) {
        summary.exported = export_for_clblast(shared.database(), {*winner}, *output_, as_stock_);
      } else {
        std::filesystem::create_directories(*output_);
        summary.exported = {std::filesystem::path(*output_) / (own_->name() + "_tuned.h")};
        kernels::source::SourceKernel::protect_inputs_from(summary.exported.front());
        write_file(summary.exported.front(), opencl_header({*winner}));
      }
    }
  }

  void print(std::vector<Summary>& summaries, double wall_s) const {
    auto command = fmt::format("tuner export --format clblast --output results --device {}",
                               summaries.front().subject.device.index);
    if (problem_.precision) command += " --precision " + shell_quoted(*problem_.precision);
    if (const auto sizes = problem_.size_flags(); !sizes.empty()) command += " " + sizes;
    if (own_ != nullptr) {
      command =
          fmt::format("tuner export --format opencl --kernel {} --output {}_tuned.h --device {}",
                      shell_quoted(*problem_.kernel_name), own_->name(),
                      summaries.front().subject.device.index);
    }
    if (common_.db) command += " --db " + shell_quoted(*common_.db);
    if (problem_.is_list()) {
      common_.json ? print_summaries_json(summaries) : print_overview(summaries, wall_s, command);
    } else {
      summaries.front().wall_s = wall_s;
      common_.json ? print_summary_json(summaries.front())
                   : print_summary(summaries.front(), command);
    }
  }

  bool as_stock_;
  const kernels::source::SourceKernel* own_ = nullptr;
  ProblemFlags problem_;
  WorkloadFlags workload_;
  DeviceFlags device_;
  SearchFlags search_;
  CommonFlags common_;
  IdleFlags idle_;
  Text output_;
  bool for_upstream_ = false;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(std::nullopt); }
std::unique_ptr<Command> stock_command(const std::string& kernels) {
  return std::make_unique<Tune>(kernels);
}

}  // namespace tuner::cli
