// A tuning command as a Slurm job array. One script serves all of it: the indices below the number
// of tasks each search a shard, and that number itself merges their databases and holds the final.
#pragma once

#include <filesystem>
#include <map>

#include "tools/app/context.hpp"

namespace tuner::app::slurm {

struct Submission {
  std::string name;  // of the Slurm jobs, and the runs' --part-of
  int tasks = 0;
  std::filesystem::path folder;

  [[nodiscard]] std::filesystem::path script() const { return folder / "job.sh"; }

  // The ".db", the ".log", or the ".json" that it leaves when it is done.
  [[nodiscard]] std::filesystem::path file(int index, const std::string& ending) const;

  void save() const;
  void withdraw() const;  // removes what was written for a submission that Slurm has refused
  static Submission load(const std::filesystem::path& folder);  // throws InputError
};

// Of a time in Slurm's form; empty for no limit.
std::optional<double> limit_s(const std::string& time);

// `search` and `final` are arguments of the `tuner` program, and `options` are sbatch's, such as
// "--partition=gpu". Throws InputError for one that a script cannot hold as it is.
std::string script(const Context& context, const Submission& submission, const Words& search,
                   const Words& final, const Words& options);

// Writes the folder and submits all tasks; see submit(). Nothing is left if Slurm refuses them.
Words start(const Context& context, const Submission& submission, const std::string& script);

struct TaskState {
  std::string state;
  std::int64_t trials = 0;
};

// By index, with the final last.
std::vector<TaskState> task_states(const Submission& submission);

// Submits these tasks, if any, and then the final. Returns the jobs' ids. Throws JobError.
Words submit(const Submission& submission, const std::vector<int>& tasks);

}  // namespace tuner::app::slurm
