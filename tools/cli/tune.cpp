#include <fmt/core.h>

#include <cmath>

#include "db/warm_start.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tools/cli/export.hpp"
#include "tools/cli/progress.hpp"
#include "tools/cli/search_flags.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/summary.hpp"
#include "tools/cli/values.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

constexpr std::size_t most_related_winners = 4;
constexpr double wind_down_s = 1;  // for a last timing to end, and the workers to exit
constexpr double unbudgeted_follow_up_s = 20;

// One problem on one device. Making it reads all input, so that nothing is stored for a bad one.
class Run {
 public:
  Run(const SessionOptions& options, SearchSettings settings, std::filesystem::path database)
      : kernel_(kernels::find_kernel(options.problem.kernel)),
        settings_(std::move(settings)),
        display_(kernel_.operations(options.problem), settings_.budget_s),
        session_(options, display_),
        space_(kernels::load_space(options.problem, settings_.space, &options.device,
                                   session_.installation().current)),
        starts_(kernels::starting_points(options.problem, options.device, settings_.starts_file)),
        database_(std::move(database), db::Access::write) {}

  Summary tune() {
    require_candidates();
    const auto& subject = session_.subject();
    auto strategy = settings_.strategy->make({*space_, settings_.seed, warm_start()});
    db::RunRecord record(database_, {"tune", subject, stored_settings()});
    display_.note(fmt::format("Tuning {} on {}", to_text(subject.problem), subject.device.name));

    auto& pool = session_.pool();
    Summary summary{
        .subject = subject,
        .run_id = record.id(),
        .current = session_.installation().current,
        .result = tuner::tune({pool, record, display_}, job(), *space_, std::move(strategy)),
        .operations = kernel_.operations(subject.problem),
        .workers = pool.capacity(),
        .seed = settings_.seed};
    display_.stage("timing whole calls");
    summary.threshold = kernel_.settle_threshold(
        {pool, record, subject.device, subject.problem, session_.installation(), summary.result,
         settings_.budget_s.value_or(pool.now() + unbudgeted_follow_up_s) - wind_down_s});
    if (summary.threshold) record.add_threshold(*summary.threshold);
    display_.clear();
    return summary;
  }

  std::vector<std::string> export_to(const std::string& folder) const {
    auto winners = db::winners(database_);
    std::erase_if(winners, [&](const db::Winner& winner) {
      return !winner.subject.is_same_as(session_.subject());
    });
    return export_for_clblast(database_, winners, folder);
  }

 private:
  void require_candidates() const {
    if (space_->enumerate()()) return;
    const auto& [device, software, problem] = session_.subject();
    const auto& current = session_.installation().current;
    if (!kernels::is_built_in_space(settings_.space) &&
        !kernels::load_space(problem, settings_.space, nullptr, current)->enumerate()()) {
      throw InputError(
          fmt::format("no configuration of {} meets its constraints and the kernel's rules; 'tuner "
                      "verify --set' names the rule that one breaks",
                      settings_.space));
    }
    throw JobError(
        fmt::format("no configuration of the space '{}' meets the device's limits (work-groups of "
                    "{}, {} of local memory)",
                    settings_.space, device.max_work_group_size,
                    format_bytes(static_cast<double>(device.local_memory))));
  }

  [[nodiscard]] std::vector<Point> warm_start() const {
    if (settings_.cold) return {};
    auto sets =
        db::related_winners(db::winners(database_), session_.subject(), most_related_winners);
    sets.insert(sets.end(), starts_.begin(), starts_.end());
    std::vector<Point> points;
    for (const auto& set : sets) {
      auto point = space_->nearest(overlay(session_.installation().current, set));
      if (point) points.push_back(std::move(*point));
    }
    return points;
  }

  [[nodiscard]] Job job() const {
    auto job = kernel_.plan(session_.subject().problem, session_.subject().device);
    job.baseline = session_.installation().current;
    job.budget_s = settings_.budget_s;
    job.evaluations = settings_.evaluations;
    if (settings_.fraction) {
      const double share = std::ceil(space_->sizes().distinct.count / *settings_.fraction);
      job.evaluations =
          static_cast<int>(std::min<double>(share, job.evaluations.value_or(largest_count)));
    }
    job.may_stop_early = settings_.may_stop_early;
    job.retry_failed = settings_.retry_failed;
    return job;
  }

  [[nodiscard]] NamedValues stored_settings() const {
    NamedValues stored{{"space", settings_.space},
                       {"strategy", settings_.strategy->name},
                       {"seed", static_cast<std::int64_t>(settings_.seed)},
                       {"cold", settings_.cold}};
    if (settings_.budget_s) stored["budget_s"] = *settings_.budget_s;
    return stored;
  }

  const kernels::Kernel& kernel_;
  SearchSettings settings_;
  ProgressDisplay display_;
  Session session_;
  std::unique_ptr<ConstrainedSpace> space_;
  std::vector<Configuration> starts_;
  db::Database database_;
};

class Tune final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"tune", "Search for a kernel's fastest correct parameters, and store them",
            "tuner --kernel xgemm --device 0 --precision 64 -m 2048 -n 2048 -k 512 --budget 2m"};
  }

  void declare(Flags& flags) override {
    problem_.declare(flags);
    device_.declare(flags);
    search_.declare(flags);
    device_.declare_library(flags);
    flags.option("--output", "DIR", output_, "Also export the winner there, as CLBlast's files");
    common_.declare(flags);
  }

  int run() override {
    const double began_s = uptime_s();
    auto summary = tune(began_s);
    summary.wall_s = uptime_s() - began_s;
    summary.export_command = fmt::format(
        "tuner export --format clblast --output results --device {}", summary.subject.device.index);
    if (problem_.precision) summary.export_command += " --precision " + *problem_.precision;
    for (const auto& [name, size] : problem_.given_sizes()) {
      summary.export_command += fmt::format(" -{} {}", name, to_text(size));
    }
    if (common_.db) summary.export_command += " --db " + shell_quoted(*common_.db);
    common_.json ? print_summary_json(summary) : print_summary(summary);
    return 0;
  }

 private:
  [[nodiscard]] Summary tune(double began_s) const {
    const auto problem = problem_.problem();
    const auto settings = search_.settings();
    if (output_) require_output_folder(*output_);
    const auto device = device_.resolve();
    try {
      Run run({device, problem, device_.worker_command(), settings.jobs, began_s}, settings,
              common_.database_path());
      auto summary = run.tune();
      if (output_) summary.exported = run.export_to(*output_);
      return summary;
    } catch (const JobError& error) {
      throw JobError(
          fmt::format("cannot tune {} on {}: {}", problem.kernel, device.name, error.what()));
    }
  }

  ProblemFlags problem_;
  DeviceFlags device_;
  SearchFlags search_;
  CommonFlags common_;
  Text output_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace tuner::cli
