// Reading results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "db/database.hpp"
#include "tuner/core/device.hpp"
#include "tuner/core/dispatch_table.hpp"
#include "tuner/core/result.hpp"
#include "tuner/core/threshold.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::db {

// What was timed. A timing can be reused only for the same subject.
struct Subject {
  Device device;
  Software software;
  Problem problem;

  [[nodiscard]] bool is_same_as(const Subject& other) const;
};

enum class Origin { local, imported };

// A query for a subject's runs, and its bindings. The shards of a job whose final was held with
// this database count as local.
std::string runs_of_subject(Origin origin);
Bindings subject_bindings(const Subject& subject);

struct Winner {
  Subject subject;
  std::string run_id;
  std::string tuned_at;
  Standing standing;
  bool verified = false;              // on this machine
  bool has_failed = false;            // a later check
  std::optional<std::string> source;  // the file, if it was imported
  std::optional<double> baseline_ms;  // in the same final
  std::optional<Threshold> threshold;

  // Its times at the other shapes for which it was chosen. It is absent for a result at one size.
  std::shared_ptr<const DispatchTable> spread;

  // Of one call of a user's kernel, if its description counts them.
  double operations = 0;
  double bytes = 0;

  [[nodiscard]] bool is_timed() const { return standing.time_ms > 0; }
};

// One for each subject, and beside it the latest imported one and the latest imported one that was
// verified here. The latest come first. An empty `kernel` means all kernels. Whatever applies
// winners gets those of one criterion, and lists show those of any.
using Criterion = std::optional<Shape>;
inline constexpr auto any_criterion = std::nullopt;
std::vector<Winner> winners(const Database& database, const std::string& kernel = "",
                            const Criterion& criterion = Shape());

// One for each run that named a winner.
std::vector<Winner> run_winners(const Database& database);

// The parameters that CLBlast's source lists, as winners without a time or a size: for each device,
// kernel and precision the one that was imported last. They serve comparisons and warm starts, and
// are never applied or exported as winners.
std::vector<Winner> untimed_sets(const Database& database, const std::string& kernel = "");
inline constexpr const char* untimed_set_setting = "untimed_set";

struct StoredRun {
  std::string id;
  std::string started_at;
  Subject subject;
  bool is_imported = false;
  std::string command;
  NamedValues settings;
  std::string source;  // of an import
};

// The latest first; all, unless an id is given.
std::vector<StoredRun> stored_runs(const Database& database, const std::string& id = "");

struct StoredTable : StoredRun {
  DispatchTable dispatch;
  bool verified = false;    // all its sets, on this machine
  bool has_failed = false;  // a later check of one
};

// Chosen as the winners are. Imported ones that are not verified here come last.
std::vector<StoredTable> dispatch_tables(const Database& database);

struct Verdict {
  Subject subject;
  Configuration configuration;
  bool passed = false;
};

// The latest local check of each set, for each subject; the latest first.
std::vector<Verdict> local_verdicts(const Database& database);

// The latest trial of each configuration, in the order in which they were first tried. A wrong
// result is replaced only when the user has it retried.
std::vector<Trial> stored_trials(const Database& database, const Subject& subject, Origin origin);

// The local ones, if the subject was ever timed with this database.
std::vector<Trial> stored_trials(const Database& database, const Subject& subject);

// The column `cause` holds both, with an empty line between them.
std::string cause_with_log(const Trial& trial);
std::string cause_without_log(const Row& row);

Trial read_trial(const Row& row);

// In the order of their sequence.
enum class Trials { all, failed };
void for_each_trial(const Database& database, const std::string& run_id, Trials which,
                    const std::function<void(const Row&)>& visit);

bool has_dispatch_table(const Database& database, const std::string& run_id);

// Rows are only appended, so of two copies of a run the one with more rows has all of the other's.
struct RunSize {
  std::int64_t trials = 0;
  std::int64_t rows = 0;  // in all tables; 0 if there is no such run
};

RunSize run_size(const Database& database, const std::string& run_id);

struct RunOfJob {
  std::string id;
  Subject subject;
  std::int64_t trials = 0;  // of its search
  std::int64_t failed = 0;
  std::optional<double> best_ms;
  std::string shard;  // "1/4"; empty for a whole search
};

// Those that were made under `tune --part-of JOB`, the earliest first.
std::vector<RunOfJob> runs_of_job(const Database& database, const std::string& job);

}  // namespace tuner::db
