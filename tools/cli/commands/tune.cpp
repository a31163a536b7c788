#include <fmt/core.h>

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "tools/cli/flags/tune_flags.hpp"
#include "tools/cli/print/profile_view.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/print/summary.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"

namespace tuner::cli {
namespace {

// It logs what has gone wrong with a workload, after the summary.
int status_of(const app::TuneResult& result) {
  if (result.error) return result.is_input_error ? bad_usage : job_failed;
  if (!result.workload)
    return std::ranges::any_of(result.summaries, &app::Summary::has_failed) ? job_failed : 0;
  const auto& groups = result.workload->groups;
  if (groups.empty()) log::error("none of these calls can be tuned as a workload");
  bool has_failed = groups.empty();
  for (const auto& group : groups) {
    if (group.error)
      log::error("cannot tune the {} family on {}: {}",
                 kernels::calls::family_of(group.subject.problem).name, result.device.name,
                 *group.error);
    has_failed |= group.has_failed();
  }
  return has_failed ? job_failed : 0;
}

// A list of summaries, even if there is one.
Json entries_of(const app::TuneResult& result) {
  auto entries = Json::array();
  if (result.error)
    entries.push_back(
        {{"device", result.device.name}, {"best", nullptr}, {"error", *result.error}});
  if (result.workload) entries.push_back(workload_json(*result.workload));
  for (const auto& summary : result.summaries) entries.push_back(summary_json(summary));
  return entries;
}

class Tune final : public Command {
 public:
  // With kernels, it stands in for the stock program that tunes those.
  explicit Tune(const Text& stock_kernels) : as_stock_(stock_kernels.has_value()) {
    if (!as_stock_) return;
    flags_.problem.kernel = stock_kernels;
    flags_.device.counts_within_platform = true;
    flags_.output = ".";
  }

  [[nodiscard]] CommandHelp help() const override {
    return {"tune", "Search for kernels' fastest correct parameters, and store them",
            "tuner --kernel xgemm --device 0 --precision 64 -m 2048 -n 2048 -k 512 --budget 2m\n"
            "  tuner --kernel all --device all --precision 32,64 --budget 10m\n"
            "  tuner --kernel gemm -m 64 -n 64 -k 32000 --trans-b T\n"
            "  tuner --kernel my_kernel.json --objective energy\n"
            "  tuner tune --workload calls.csv --budget 3m\n"
            "  tuner tune -- ./my_program its arguments"};
  }

  void declare(Flags& flags) override {
    flags_.declare(flags);
    if (as_stock_) return;
    flags.option(
        "--reruns", "N", reruns_,
        "With a program after --: start it N more times untuned and tuned, to measure the gain");
    flags.program(program_, Flags::Need::optional);
  }

  int run() override {
    request_ = flags_.request();
    request_.search.as_stock = as_stock_;
    flags_.idle.report();
    if (!program_.empty()) return run_on_program();
    if (reruns_)
      throw InputError("--reruns goes with a program, as in 'tuner tune -- ./my_program'");
    if (request_.device.means_all()) return run_on_all_devices();
    const auto result = app::tune(flags_.common.job_context(request_.is_list()), request_);
    if (!flags_.common.json) {
      print(result);
    } else if (const auto entries = entries_of(result); !entries.empty()) {
      fmt::print("{}\n",
                 dump(request_.is_list() && !result.workload ? entries : entries.front(), 2));
    }
    return status_of(result);
  }

 private:
  [[nodiscard]] int run_on_program() const try {
    constexpr int most_reruns = 1000;
    if (!request_.problem.criterion.empty())
      throw InputError(
          "--objective and --cold-cache are for a kernel; 'tuner trace --capture' makes problems "
          "of a program's");
    const bool json = flags_.common.json;
    app::ProgramRequest request{
        program_, json ? app::Output::to_standard_error : app::Output::as_it_is, request_};
    if (reruns_)
      request.reruns = static_cast<int>(app::parse_integer("--reruns", *reruns_, 0, most_reruns));
    const auto summary = app::tune_program(flags_.common.job_context(true), request);
    if (json) {
      fmt::print("{}\n", dump(program_json(summary), 2));
    } else {
      print_program_summary(summary, fmt::format("tuner run{} -- {}{}", database_flag(),
                                                 app::shell_quoted(program_.front()),
                                                 program_.size() > 1 ? " …" : ""));
    }
    if (summary.workload_error ||
        std::ranges::any_of(summary.launches, &app::TunedLaunch::lacked_time))
      return job_failed;
    return summary.workload &&
                   std::ranges::any_of(summary.workload->groups, &app::Summary::has_failed)
               ? job_failed
               : 0;
  } catch (const StartError& error) {
    return app::status_of(error);
  }

  int run_on_all_devices() const {
    const auto results = app::tune_all_devices(flags_.common.job_context(), request_, [&] {
      return std::make_shared<ProgressDisplay>(request_.is_list(), ProgressDisplay::Style::lines);
    });
    auto list = Json::array();
    for (const auto& result : results) {
      for (auto& entry : entries_of(result)) {
        entry.update({{"architecture", result.device.architecture()},
                      {"device_index", result.device.index}});
        list.push_back(std::move(entry));
      }
      if (flags_.common.json) continue;
      fmt::print("{}== Device {}: {}\n\n", &result == results.data() ? "" : "\n",
                 result.device.index, app::full_name(result.device));
      print(result);
    }
    if (flags_.common.json) fmt::print("{}\n", dump(list, 2));
    std::vector<int> statuses;
    std::ranges::transform(results, std::back_inserter(statuses), status_of);
    return std::ranges::min(statuses) == std::ranges::max(statuses) ? statuses.front() : job_failed;
  }

  void print(const app::TuneResult& result) const {
    if (result.error) fmt::print("Failed: {}\n", *result.error);
    if (result.workload)
      print_workload_summary(*result.workload, "tuner run" + database_flag() + " -- ./my_program");
    if (result.summaries.empty()) return;
    const auto command = export_command(result.summaries.front().subject);
    request_.is_list() ? print_overview(result.summaries, result.wall_s, command)
                       : print_summary(result.summaries.front(), result.companions, command);
  }

  [[nodiscard]] std::string database_flag() const {
    return flags_.common.db ? " --db " + app::shell_quoted(*flags_.common.db) : "";
  }

  // Of a list of native problems, for the first.
  [[nodiscard]] std::string export_command(const db::Subject& first) const {
    const auto& problem = first.problem;
    const bool is_clblasts = kernels::clblast_kernel_of(problem) != nullptr;
    if (is_clblasts && !request_.problem.criterion.empty())
      return "tuner best --kernel " + problem.kernel + database_flag();
    auto command =
        is_clblasts
            ? "tuner export --format clblast --output results"
            : fmt::format("tuner export --format {} --kernel {} --output {}",
                          kernels::language_of(problem) == Language::cuda ? "cuda" : "opencl",
                          request_.problem.names_a_file()
                              ? app::shell_quoted(request_.problem.files().front())
                              : problem.kernel,
                          app::header_name(problem, request_.is_list()));
    if (is_clblasts && request_.exports_unrestricted()) command += " --unrestricted";
    command += fmt::format(" --device {}", first.device.index);
    if (is_clblasts && flags_.problem.precision)
      command += " --precision " + app::shell_quoted(*flags_.problem.precision);
    if (!is_clblasts && problem.precision != Precision::unstated)
      command += fmt::format(" --precision {}", number(problem.precision));
    auto sizes = size_flags(is_clblasts ? request_.problem.given_sizes() : problem.arguments);
    if (const auto& named = flags_.problem.named_sizes; problem.user_kernel)
      sizes = named && !request_.is_list() ? "--size " + app::shell_quoted(*named) : "";
    if (!sizes.empty()) command += " " + sizes;
    if (const auto& objective = flags_.problem.objective)
      command += " --objective " + app::shell_quoted(*objective);
    if (flags_.problem.cold_cache) command += " --cold-cache";
    return command + database_flag();
  }

  bool as_stock_;
  TuneFlags flags_;
  Text reruns_;
  Words program_;
  app::TuneRequest request_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(std::nullopt); }
std::unique_ptr<Command> stock_command(const std::string& kernels) {
  return std::make_unique<Tune>(kernels);
}

}  // namespace tuner::cli
