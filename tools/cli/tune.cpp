#include <fmt/core.h>

#include <cmath>
#include <random>

#include "kernels/spaces.hpp"
#include "tools/cli/export.hpp"
#include "tools/cli/progress.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/summary.hpp"
#include "tools/cli/values.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner::cli {
namespace {

constexpr double default_budget_s = 60;
constexpr std::int64_t most_jobs = 1024;

// The flags of the search, checked.
struct Settings {
  std::optional<double> budget_s;
  std::optional<int> evaluations;
  std::optional<double> fraction;
  std::optional<int> jobs;
  const StrategyEntry* strategy = nullptr;
  std::string space;
  std::uint64_t seed = 0;
};

class Tune final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"tune", "Search for a kernel's fastest correct parameters, and store them",
            "tuner --kernel xgemm --device 0 --precision 64 -m 2048 -n 2048 -k 512 --budget 2m"};
  }

  void declare(Flags& flags) override {
    std::vector<std::string> names;
    for (const auto& entry : strategies()) names.push_back(entry.name);
    names.front() += " (default)";

    problem_.declare(flags);
    device_.declare(flags);
    flags.option("--budget", "TIME", budget_,
                 "Such as 90s or 5m, the final checks included (default: 60s)");
    flags.option("--evaluations", "N", evaluations_,
                 "Stop after N new trials; lifts the default budget");
    flags.option("--fraction", "F", fraction_, "As --evaluations, for one in F of the space");
    flags.option("--strategy", "NAME", strategy_, join(names));
    flags.option("--space", "NAME|FILE", space_, "wide (default), stock, or a JSON file");
    flags.option("--starts", "FILE", starts_, "Starting points, instead of the built-in ones");
    flags.option("--seed", "N", seed_, "Repeats a search's choices (default: random)");
    flags.option("--jobs", "N", jobs_, "Workers that compile side by side (default: one per core)");
    flags.toggle("--retry-failed", retry_failed_, "Try stored failures again");
    device_.declare_library(flags);
    flags.option("--output", "DIR", output_, "Also export the winner there, as CLBlast's files");
    common_.declare(flags);
  }

  int run() override {
    const double began_s = uptime_s();
    const auto& kernel = problem_.kernel();
    const auto problem = problem_.problem();
    const auto settings = read_settings();
    if (output_) require_output_folder(*output_);
    const auto device = device_.resolve();

    ProgressDisplay display(kernel.operations(problem), settings.budget_s);
    Session session({device, problem, device_.worker_command(), settings.jobs, began_s}, display);
    db::Database database(common_.database_path(), db::Access::write);
    Summary summary{.subject = session.subject(),
                    .current = session.installation().current,
                    .operations = kernel.operations(problem),
                    .workers = session.pool().capacity(),
                    .seed = settings.seed,
                    .export_command = export_command_for(session.subject())};
    try {
      search(session, database, display, settings, summary);
    } catch (const JobError& error) {
      throw JobError(
          fmt::format("cannot tune {} on {}: {}", problem.kernel, device.name, error.what()));
    }
    display.clear();

    if (output_) {
      auto winners = db::winners(database);
      std::erase_if(winners,
                    [&](const db::Winner& w) { return !w.subject.is_same_as(summary.subject); });
      summary.exported = export_for_clblast(database, winners, *output_);
    }
    summary.wall_s = uptime_s() - began_s;
    common_.json ? print_summary_json(summary) : print_summary(summary);
    return 0;
  }

 private:
  [[nodiscard]] Settings read_settings() const {
    Settings settings{.strategy = &find_strategy(strategy_.value_or(strategies().front().name)),
                      .space = space_.value_or("wide")};
    if (budget_) {
      settings.budget_s = parse_duration("--budget", *budget_);
    } else if (!evaluations_ && !fraction_) {
      settings.budget_s = default_budget_s;
    }
    if (evaluations_) settings.evaluations = parse_integer("--evaluations", *evaluations_, 1);
    if (jobs_) settings.jobs = parse_integer("--jobs", *jobs_, 1, most_jobs);
    if (fraction_) {
      settings.fraction = parse_number<double>(*fraction_);
      if (!(settings.fraction >= 1.0) || !std::isfinite(settings.fraction.value_or(0))) {
        throw InputError(fmt::format(
            "--fraction F tries one in F configurations, so it must be 1 or more, not '{}'",
            *fraction_));
      }
    }
    settings.seed = static_cast<std::uint64_t>(
        seed_ ? parse_integer("--seed", *seed_, 0, std::numeric_limits<std::int64_t>::max())
              : std::random_device()() % 1'000'000);
    return settings;
  }

  [[nodiscard]] Job make_job(const Session& session, const Settings& settings,
                             const ConstrainedSpace& space) const {
    const auto& subject = session.subject();
    auto job = problem_.kernel().plan(subject.problem, subject.device);
    job.baseline = session.installation().current;
    job.budget_s = settings.budget_s;
    job.evaluations = settings.evaluations;
    if (settings.fraction) {
      const double share = std::ceil(space.sizes().distinct.count / *settings.fraction);
      job.evaluations =
          static_cast<int>(std::min<double>(share, job.evaluations.value_or(largest_count)));
    }
    job.retry_failed = retry_failed_;
    return job;
  }

  [[nodiscard]] std::vector<Point> starts(const db::Subject& subject, const Space& space) const {
    std::vector<Point> points;
    for (const auto& start : kernels::starting_points(subject.problem, subject.device, starts_)) {
      if (auto point = space.nearest(start)) points.push_back(std::move(*point));
    }
    return points;
  }

  void search(Session& session, db::Database& database, ProgressDisplay& display,
              const Settings& settings, Summary& summary) const {
    const auto& subject = session.subject();
    const auto space =
        kernels::load_space(subject.problem, settings.space, &subject.device, summary.current);
    if (!space->enumerate()()) {
      throw JobError(fmt::format(
          "no configuration of the space '{}' meets both the kernel's rules and the device's "
          "limits (work-groups of {}, {} of local memory)",
          settings.space, subject.device.max_work_group_size,
          format_bytes(static_cast<double>(subject.device.local_memory))));
    }
    auto strategy = settings.strategy->make({*space, settings.seed, starts(subject, *space)});
    const auto job = make_job(session, settings, *space);

    db::RunRecord record(database, {.command = "tune",
                                    .subject = subject,
                                    .settings = {{"space", settings.space},
                                                 {"strategy", settings.strategy->name},
                                                 {"seed", static_cast<std::int64_t>(settings.seed)},
                                                 {"budget_s", settings.budget_s.value_or(0)}}});
    summary.run_id = record.id();
    display.note(fmt::format("Tuning {} on {}", to_text(subject.problem), subject.device.name));
    auto& pool = session.pool();
    summary.result = tune({pool, record, display}, job, *space, std::move(strategy));

    display.stage("timing whole calls");
    summary.threshold = problem_.kernel().settle_threshold(
        {pool, subject.device, subject.problem, session.installation(), summary.result,
         settings.budget_s.value_or(pool.now() + default_budget_s)});
    if (summary.threshold) record.add_threshold(*summary.threshold);
  }

  [[nodiscard]] std::string export_command_for(const db::Subject& subject) const {
    auto command = fmt::format("tuner export --format clblast --output results --device {}",
                               subject.device.index);
    return common_.db ? command + " --db " + shell_quoted(*common_.db) : command;
  }

  ProblemFlags problem_;
  DeviceFlags device_;
  CommonFlags common_;
  Text budget_;
  Text evaluations_;
  Text fraction_;
  Text strategy_;
  Text space_;
  Text starts_;
  Text seed_;
  Text jobs_;
  Text output_;
  bool retry_failed_ = false;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace tuner::cli
