#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

#include "db/run_record.hpp"
#include "kernels/spaces.hpp"
#include "tools/app/cluster/slurm.hpp"
#include "tools/app/values.hpp"
#include "tools/cli/flags/tune_flags.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;
namespace slurm = app::slurm;
using slurm::Submission;

constexpr int default_tasks = 4;
constexpr int most_tasks = 1000;  // Slurm's default limit, with the final's index

struct SlurmFlag {
  const char* name;
  const char* placeholder;
  const char* help;
};

constexpr std::array<SlurmFlag, 9> slurm_flags{
    {{"--partition", "NAME", "For Slurm, as are the flags that follow"},
     {"--gpus", "[TYPE:]N", "GPUs of each task"},
     {"--gres", "LIST", "Such as gpu:1, on clusters that ask for GPUs in this way"},
     {"--time", "TIME", "Each task's limit, in Slurm's form or as 90m or 2h"},
     {"--cpus-per-task", "N", "Cores to compile on"},
     {"--mem", "SIZE", "Memory of each task"},
     {"--account", "NAME", "The account to charge"},
     {"--qos", "NAME", "The quality of service"},
     {"--constraint", "LIST", "Features that the nodes must have"}}};

class Submit final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"submit", "Spread a tuning command over a Slurm cluster, and merge the results",
            "tuner submit --shards 8 --partition gpu --gpus 1 --time 30m --kernel xgemm --budget "
            "10m\n  tuner submit --status tuner-1a2b3c4d"};
  }

  void declare(Flags& flags) override {
    flags.option("--shards", "N", shards_, "Tasks of the job array (default: 4)");
    flags.option("--tasks", "N", shards_, "");
    flags.option("--dir", "DIR", folder_,
                 "A folder that all nodes see, for the script, logs and the tasks' databases");
    flags.toggle("--dry-run", dry_run_, "Only print the script");
    flags.option("--status", "DIR", status_, "Report what is done and what is missing");
    flags.option("--resume", "DIR", resume_, "Submit again what is missing");
    for (const auto& [name, placeholder, help] : slurm_flags)
      flags.option(name, placeholder, slurm_[name], help);
    flags.option("--sbatch", "\"OPTIONS\"", other_options_,
                 "Any others, as in --sbatch=\"--exclusive --nice=5\"");
    tune_.declare(flags);
  }

  // The tuning command may also stand whole, as in "submit --shards 8 -- tuner tune --kernel all".
  void tidy(Words& arguments) const override {
    auto word = std::ranges::find(arguments, "--");
    word = word == arguments.end() ? arguments.begin() : arguments.erase(word);
    for (const char* name : {"tuner", "tune"}) {
      if (word != arguments.end() && fs::path(*word).filename() == name)
        word = arguments.erase(word);
    }
  }

  int run() override {
    if (!status_ && !resume_) return submit_new();
    if ((status_ && resume_) || dry_run_ || tune_.problem.kernel)
      throw InputError("--status and --resume each stand alone");
    return status_ ? report(Submission::load(*status_)) : resume(Submission::load(*resume_));
  }

 private:
  int submit_new() {
    if (tune_.workload) throw InputError("a workload's search cannot be divided");
    if (tune_.search.joins_other_searches())
      throw InputError("submit sets --shard, --part-of and --final-of itself; give --shards N");
    const auto [problems, settings] = app::plan_tuning(tune_.request());
    if (!kernels::is_built_in_space(settings.space)) read_file(settings.space);
    if (settings.starts_file) read_file(*settings.starts_file);
    const auto name = "tuner-" + db::new_uuid().substr(0, 8);
    const Submission submission{
        name,
        shards_ ? static_cast<int>(app::parse_integer("--shards", *shards_, 1, most_tasks))
                : default_tasks,
        fs::absolute(folder_.value_or(name)).lexically_normal()};
    const auto script = script_for(submission);
    if (const auto limit_s = slurm::limit_s(time_limit().value_or(""));
        limit_s && settings.budget_s >= limit_s)
      log::info("Note: Slurm will end the tasks before their --budget does; give a longer --time.");
    if (dry_run_) {
      fmt::print("{}", tune_.common.json ? dump({{"script", script}}, 2) + "\n" : script);
      return 0;
    }
    std::vector<int> tasks(static_cast<std::size_t>(submission.tasks));
    std::iota(tasks.begin(), tasks.end(), 0);
    return announce(submission, tasks, slurm::start(tune_.common.context(), submission, script));
  }

  [[nodiscard]] std::string script_for(const Submission& submission) const {
    const auto context = tune_.common.context();
    auto tune = tune_;
    auto final = tune;
    final.common.db = fs::absolute(context.database);
    final.common.json = true;
    final.search = tune.search.for_final_of(submission.name);
    if (final.device.means_all()) final.device.device.reset();
    tune.common = {.library = tune.common.library, .json = true};
    tune.output.reset();
    tune.for_upstream = false;
    auto search = tune.words();
    search.push_back("--part-of=" + submission.name);

    return slurm::script(context, submission, search, final.words(), slurm_options());
  }

  // In Slurm's form.
  [[nodiscard]] Text time_limit() const {
    const auto& time = slurm_.at("--time");
    if (!time || time->find_first_not_of("0123456789:-") == std::string::npos) return time;
    return fmt::format("{:.0f}", std::ceil(app::parse_duration("--time", *time) / 60));
  }

  [[nodiscard]] Words slurm_options() const {
    Words options;
    for (const auto& [name, value] : slurm_) {
      if (value) options.push_back(name + "=" + (name == "--time" ? *time_limit() : *value));
    }
    std::istringstream others(other_options_.value_or(""));
    for (std::string word; others >> word;) {
      if (!word.starts_with('-')) throw InputError("in --sbatch, write each as --option=value");
      options.push_back(word);
    }
    return options;
  }

  [[nodiscard]] int announce(const Submission& submission, const std::vector<int>& tasks,
                             const Words& ids) const {
    if (tune_.common.json) {
      fmt::print("{}\n", dump({{"dir", submission.folder},
                               {"tasks", tasks},
                               {"array_job", tasks.empty() ? Json() : Json(ids.front())},
                               {"final_job", ids.back()}},
                              2));
      return 0;
    }
    if (!tasks.empty())
      fmt::print("Job {}: {}.\n", ids.front(), counted(std::ssize(tasks), "task"));
    fmt::print(
        "Job {}: merges their results, and holds the final.\n\nTo follow them:\n  tuner submit "
        "--status {}\n",
        ids.back(), app::shell_quoted(submission.folder));
    return 0;
  }

  [[nodiscard]] int resume(const Submission& submission) const {
    const auto states = slurm::task_states(submission);
    std::vector<int> missing;
    for (int i = 0; i < submission.tasks; ++i) {
      if (states[static_cast<std::size_t>(i)].state == "missing") missing.push_back(i);
    }
    if (missing.empty() && states.back().state != "missing") return report(submission);
    fs::remove(submission.file(submission.tasks, ".json"));
    return announce(submission, missing, slurm::submit(submission, missing));
  }

  [[nodiscard]] int report(const Submission& submission) const {
    const auto states = slurm::task_states(submission);
    Json out{{"missing", Json::array()}, {"final", states.back().state}};
    Table table{{"task", "state", "trials", "log"}};
    for (int i = 0; i <= submission.tasks; ++i) {
      const auto& [state, trials] = states[static_cast<std::size_t>(i)];
      const bool is_final = i == submission.tasks;
      table.push_back({is_final ? "final" : std::to_string(i), state,
                       is_final ? "" : std::to_string(trials), submission.file(i, ".log")});
      if (is_final) continue;
      out["tasks"].push_back({{"task", i}, {"state", state}, {"trials", trials}});
      if (state == "missing") out["missing"].push_back(i);
    }
    tune_.common.json ? fmt::print("{}\n", dump(out, 2)) : print_table(table);
    for (int i = 0; i <= submission.tasks; ++i) {
      const auto log = submission.file(i, ".log");
      if (states[static_cast<std::size_t>(i)].state != "missing" || !fs::exists(log)) continue;
      const auto text = trimmed(read_whole_file(log));
      log::info("{} ends: {}", log.filename().string(), text.substr(text.rfind('\n') + 1));
    }
    if (std::ranges::find(states, "missing", &slurm::TaskState::state) == states.end()) return 0;
    log::info("What is missing goes on from its trials with:\n  tuner submit --resume {}",
              app::shell_quoted(submission.folder));
    return job_failed;
  }

  Text shards_;
  Text folder_;
  Text status_;
  Text resume_;
  Text other_options_;
  bool dry_run_ = false;
  std::map<std::string, Text> slurm_;
  TuneFlags tune_;
};

}  // namespace

std::unique_ptr<Command> submit_command() { return std::make_unique<Submit>(); }

}  // namespace tuner::cli
