#include "tools/app/cluster/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "db/queries.hpp"
#include "tools/app/output_guard.hpp"
#include "tools/app/values.hpp"
#include "tuner/core/entry.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app::slurm {
namespace {

namespace fs = std::filesystem;

constexpr const char* record_name = "submission.json";
constexpr double command_limit_s = 300;

constexpr const char* script_form = R"sh(#!/bin/sh
{directives}
# The tasks:  sbatch job.sh
# The final:  sbatch --array={tasks} --dependency=afterany:JOB_ID job.sh
set -eu
tuner={program}
folder={folder}
task=$SLURM_ARRAY_TASK_ID
status=0
cd {working_folder}

if [ "$task" -lt {tasks} ]; then
  result=$folder/task-$task.json
  "$tuner" {search} --shard "$task/{tasks}" --db "$folder/task-$task.db" >"$result.part" || status=$?
else
  result=$folder/final.json
  # Status 2: a task has left nothing, which the report below tells.
  "$tuner" import "$folder"/task-*.db {database} || [ $? -eq 2 ]
  "$tuner" submit --status "$folder" || true
  "$tuner" {final} >"$result.part" || status=$?
fi
# A list that has run to its end is done, even if one of its kernels has failed.
[ "$status" -le 1 ] && [ -s "$result.part" ] && mv "$result.part" "$result"
exit "$status"
)sh";

// sbatch reads these lines itself, by rules that are not the shell's.
std::string directive(const std::string& option) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  if (!option.starts_with('-') || std::ranges::any_of(option, is_special)) {
    throw InputError(fmt::format(
        "{} cannot stand in a job script: Slurm's options begin with a dash, and they and --dir "
        "hold no line break, double quote or backslash",
        dump(option)));
  }
  const auto split = std::min(option.find_first_of("= "), option.size() - 1) + 1;
  const auto value = option.substr(split);
  const bool is_plain = value.find_first_of(" '#") == std::string::npos;
  return "#SBATCH " + (is_plain ? option : option.substr(0, split) + '"' + value + '"');
}

// In the name of a log, % begins a pattern.
std::string log_option(const Submission& submission, const std::string& name) {
  std::string option = "--output=";
  for (const char c : submission.folder.string()) option.append(c == '%' ? 2 : 1, c);
  return option + "/" + name;
}

std::string shell_line(const Words& words) {
  Words quoted;
  for (const auto& word : words) quoted.push_back(shell_quoted(word));
  return join(quoted, " ");
}

std::string ask(const Words& command) {
  try {
    const auto result = Subprocess(command).wait(command_limit_s);
    if (result.status == 0) return result.out;
    throw JobError(
        fmt::format("{} failed ({}): {}", command[0], result.failure, trimmed(result.err)));
  } catch (const InputError& error) {
    throw JobError(fmt::format("{}; is Slurm installed here? --dry-run needs none", error.what()));
  }
}

std::string sbatch(const Submission& submission, Words options) {
  options.insert(options.begin(), {"sbatch", "--parsable"});
  options.push_back(submission.script());
  const auto answer = trimmed(ask(options));
  return answer.substr(0, answer.find(';'));
}

// Slurm's state of those that are still in its queue, by index. Throws JobError.
std::map<int, std::string> queued_tasks(const Submission& submission) {
  std::istringstream lines(
      ask({"squeue", "--noheader", "--array", "--name=" + submission.name, "--format=%K %T"}));
  std::map<int, std::string> states;
  for (std::string index, state; lines >> index >> state;) {
    if (const auto number = parse_number<int>(index)) states[*number] = lower_case(state);
  }
  return states;
}

}  // namespace

fs::path Submission::file(int index, const std::string& ending) const {
  return folder / ((index == tasks ? "final" : fmt::format("task-{}", index)) + ending);
}

void Submission::save() const {
  write_file(folder / record_name,
             dump({{"version", 1}, {"name", name}, {"tasks", tasks}}, 2) + "\n");
}

void Submission::withdraw() const {
  std::error_code stays;  // a folder that holds anything else
  for (const auto& path : {script(), folder / record_name, folder}) fs::remove(path, stays);
}

Submission Submission::load(const fs::path& folder) {
  if (!fs::exists(folder / record_name))
    throw InputError(folder.string() + " is no folder that 'tuner submit' made");
  const Entry record(read_file(folder / record_name), folder / record_name);
  return {record.at("name").text(), static_cast<int>(record.at("tasks").positive()),
          fs::absolute(folder)};
}

// M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.
std::optional<double> limit_s(const std::string& time) {
  const auto dash = time.find('-');
  const bool has_days = dash != std::string::npos;
  double unit_s = has_days || std::ranges::count(time, ':') == 2 ? 3600 : 60;
  double sum_s = has_days ? 86'400 * parse_number<double>(time.substr(0, dash)).value_or(0) : 0;
  std::istringstream parts(time.substr(has_days ? dash + 1 : 0));
  for (std::string part; std::getline(parts, part, ':'); unit_s /= 60)
    sum_s += unit_s * parse_number<double>(part).value_or(0);
  return sum_s > 0 ? std::optional(sum_s) : std::nullopt;
}

std::string script(const Context& context, const Submission& submission, const Words& search,
                   const Words& final, const Words& options) {
  Words directives;
  for (const auto& option :
       {"--job-name=" + submission.name, fmt::format("--array=0-{}", submission.tasks - 1),
        log_option(submission, "task-%a.log"), std::string("--open-mode=append"),
        std::string("--requeue")})
    directives.push_back(directive(option));
  for (const auto& option : options) directives.push_back(directive(option));

  const std::string database = fs::absolute(context.database);
  return fmt::format(fmt::runtime(script_form), fmt::arg("directives", join(directives, "\n")),
                     fmt::arg("tasks", submission.tasks),
                     fmt::arg("program", shell_quoted(fs::canonical(context.program))),
                     fmt::arg("folder", shell_quoted(submission.folder)),
                     fmt::arg("working_folder", shell_quoted(fs::current_path())),
                     fmt::arg("database", shell_quoted("--db=" + database)),
                     fmt::arg("search", shell_line(search)), fmt::arg("final", shell_line(final)));
}

// The final runs however the tasks end. "singleton" makes it wait for earlier submissions too.
Words submit(const Submission& submission, const std::vector<int>& tasks) {
  Words ids;
  if (!tasks.empty()) {
    const bool is_whole = std::ssize(tasks) == submission.tasks;
    ids.push_back(
        sbatch(submission, {is_whole ? fmt::format("--array=0-{}", submission.tasks - 1)
                                     : fmt::format("--array={}", fmt::join(tasks, ","))}));
  }
  try {
    ids.push_back(
        sbatch(submission,
               {fmt::format("--array={}", submission.tasks), log_option(submission, "final.log"),
                "--dependency=" + (ids.empty() ? "" : "afterany:" + ids[0] + ",") + "singleton"}));
  } catch (const JobError& error) {
    throw JobError(fmt::format("the final is not submitted; try 'tuner submit --resume {}'. {}",
                               shell_quoted(submission.folder), error.what()));
  }
  return ids;
}

std::vector<TaskState> task_states(const Submission& submission) {
  std::vector<TaskState> states;
  const auto queued = queued_tasks(submission);
  for (int i = 0; i <= submission.tasks; ++i) {
    const bool is_done = fs::exists(submission.file(i, ".json"));
    auto& task = states.emplace_back(is_done ? "done" : "missing");
    if (queued.contains(i) && (!is_done || queued.at(i) == "pending")) task.state = queued.at(i);
    const db::Database database(submission.file(i, ".db"), db::Access::read);
    for (const auto& run : db::runs_of_job(database, submission.name)) task.trials += run.trials;
  }
  return states;
}

Words start(const Context& context, const Submission& submission, const std::string& script) {
  require_output_folder(submission.folder);
  if (fs::exists(submission.script())) {
    throw InputError(fmt::format("{} holds a submission; give another --dir, or use --resume",
                                 submission.folder.string()));
  }
  db::Database(context.database, db::Access::write);  // NOLINT: fails now, not later
  static_cast<void>(queued_tasks(submission));        // and so does a Slurm that is out of reach
  fs::create_directories(submission.folder);
  write_file(submission.script(), script);
  submission.save();
  std::vector<int> tasks(static_cast<std::size_t>(submission.tasks));
  std::iota(tasks.begin(), tasks.end(), 0);
  try {
    return submit(submission, tasks);
  } catch (const JobError&) {
    if (queued_tasks(submission).empty()) submission.withdraw();
    throw;
  }
}

}  // namespace tuner::app::slurm
