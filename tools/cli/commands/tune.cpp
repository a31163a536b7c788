#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <sstream>

#include "kernels/catalogue.hpp"
#include "tools/app/export/clblast_folder.hpp"
#include "tools/app/export/opencl_header.hpp"
#include "tools/app/tune/kernel_job.hpp"
#include "tools/app/values.hpp"
#include "tools/cli/commands/all_devices.hpp"
#include "tools/cli/flags/tune_flags.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"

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
    flags_.problem.kernel_name = stock_kernels;
    flags_.device.counts_within_platform = true;
    flags_.output = ".";
  }

  [[nodiscard]] CommandHelp help() const override {
    return {"tune", "Search for kernels' fastest correct parameters, and store them",
            "tuner --kernel xgemm --device 0 --precision 64 -m 2048 -n 2048 -k 512 --budget 2m\n"
            "  tuner --kernel all --device all --precision 32,64 --budget 10m\n"
            "  tuner --kernel gemm -m 64 -n 64 -k 32000 --trans-b T\n"
            "  tuner --kernel my_kernel.json\n"
            "  tuner tune --workload calls.csv --budget 3m"};
  }

  void declare(Flags& flags) override { flags_.declare(flags); }

  int run() override {
    const double began_s = uptime_s();
    auto [problems, settings] = flags_.read(as_stock_);
    if (flags_.device.means_all()) return tune_all_devices(flags_);
    if (flags_.tunes_clblast_calls())
      return tune_workload(flags_.workload, flags_.problem, flags_.device, flags_.search,
                           flags_.common);
    is_list_ = flags_.problem.is_list() || flags_.workload.file;
    flags_.idle.report();
    const auto device = flags_.device.resolve();
    auto summaries = drop_unfit(problems, device);
    if (problems.empty()) return 0;

    ProgressDisplay display(is_list_);
    try {
      Session session({device,
                       problems.front(),
                       flags_.device.worker_command(),
                       settings.jobs,
                       began_s,
                       problems,
                       {},
                       settings.budget_s},
                      display);
      Shared shared{settings, session, display, flags_.common.database_path()};
      auto tuned = tune(shared, problems);
      display.clear();
      if (!is_list_ && tuned.front().error) throw JobError(*tuned.front().error);
      if (flags_.output) export_winners(shared, tuned);
      summaries.insert(summaries.begin(), tuned.begin(), tuned.end());
    } catch (const JobError& error) {
      throw JobError(fmt::format("cannot tune {} on {}: {}",
                                 is_list_ ? *flags_.problem.kernel_name : problems.front().kernel,
                                 device.name, error.what()));
    }
    print(summaries, uptime_s() - began_s);
    return std::ranges::any_of(summaries, has_failed) ? 1 : 0;
  }

 private:
  // A list goes on without what the device cannot take. As a stock program would, and for
  // '--precision all', a precision that it lacks is skipped; anything else has failed.
  std::vector<Summary> drop_unfit(std::vector<Problem>& problems, const Device& device) const {
    std::vector<Summary> failures;
    std::erase_if(problems, [&](const Problem& problem) {
      try {
        kernels::require_fit(kernels::kernel_for(problem), problem, device);
        return false;
      } catch (const InputError& error) {
        const bool may_skip =
            as_stock_ || lower_case(flags_.problem.precision.value_or("")) == "all";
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
    std::list<KernelJob> runs;
    for (const auto& problem : problems) {
      runs.emplace_back(shared, problem,
                        !as_stock_ && !has_threshold_sweep(problems, problem.precision));
    }
    const auto& pool = shared.session.pool();
    const double before_s = pool.now();
    std::vector<ScheduledJob*> jobs;
    for (auto& run : runs) {
      try {
        if (flags_.for_upstream) run.survey_stock_space();
        jobs.push_back(&run);
      } catch (const JobError& error) {
        run.give_up(error);
      }
    }
    if (flags_.for_upstream) shared.survey_s = pool.now() - before_s;
    const double deadline_s = shared.settings.budget_s.value_or(HUGE_VAL) + shared.survey_s;
    shared.display.set_deadline(deadline_s);
    run_campaign(pool, jobs, deadline_s);

    std::vector<Summary> summaries;
    for (const auto& run : runs)
      summaries.emplace_back(run.summary()).exports_unrestricted = flags_.exports_unrestricted();
    return summaries;
  }

  [[nodiscard]] std::string file_name(const Problem& problem) const {
    std::vector words{problem.kernel};
    if (is_list_ && problem.precision != Precision::unstated)
      words.push_back({letter(problem.precision)});
    std::istringstream assignments(is_list_ ? describe_shape(problem.arguments) : "");
    for (std::string each; assignments >> each;) words.push_back(each.substr(each.find('=') + 1));
    return join(words, "_") + "_tuned.h";
  }

  void export_winners(Shared& shared, std::vector<Summary>& summaries) const {
    auto winners = db::winners(shared.database());
    for (auto& summary : summaries) {
      const auto winner = std::ranges::find(winners, summary.run_id, &db::Winner::run_id);
      if (summary.error || winner == winners.end()) continue;
      if (kernels::kernel_of(summary.subject.problem) != nullptr) {
        summary.exported = export_for_clblast(shared.database(), {*winner}, *flags_.output,
                                              {as_stock_, flags_.exports_unrestricted()});
      } else {
        summary.exported = {std::filesystem::path(*flags_.output) /
                            file_name(summary.subject.problem)};
        winner->subject.problem.user_kernel = summary.subject.problem.user_kernel;  // as tuned
        write_file(summary.exported.front(), opencl_header({*winner}));
      }
    }
  }

  // Of a list of our own kernels' problems, for the first.
  [[nodiscard]] std::string export_command(const db::Subject& first) const {
    const auto& problem = first.problem;
    const bool is_clblasts = kernels::kernel_of(problem) != nullptr;
    auto command = is_clblasts
                       ? "tuner export --format clblast --output results"
                       : fmt::format("tuner export --format opencl --kernel {} --output {}",
                                     problem.user_kernel ? shell_quoted(*flags_.problem.kernel_name)
                                                         : problem.kernel,
                                     file_name(problem));
    if (is_clblasts && flags_.exports_unrestricted()) command += " --unrestricted";
    command += fmt::format(" --device {}", first.device.index);
    if (is_clblasts && flags_.problem.precision)
      command += " --precision " + shell_quoted(*flags_.problem.precision);
    if (!is_clblasts && problem.precision != Precision::unstated)
      command += fmt::format(" --precision {}", number(problem.precision));
    const auto sizes = size_flags(is_clblasts ? flags_.problem.given_sizes() : problem.arguments);
    if (!sizes.empty()) command += " " + sizes;
    return command + (flags_.common.db ? " --db " + shell_quoted(*flags_.common.db) : "");
  }

  void print(std::vector<Summary>& summaries, double wall_s) const {
    const auto command = export_command(summaries.front().subject);
    if (is_list_) {
      flags_.common.json ? print_summaries_json(summaries)
                         : print_overview(summaries, wall_s, command);
    } else {
      summaries.front().wall_s = wall_s;
      flags_.common.json ? print_summary_json(summaries.front())
                         : print_summary(summaries.front(), command);
    }
  }

  bool as_stock_;
  bool is_list_ = false;
  TuneFlags flags_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(std::nullopt); }
std::unique_ptr<Command> stock_command(const std::string& kernels) {
  return std::make_unique<Tune>(kernels);
}

}  // namespace tuner::cli
