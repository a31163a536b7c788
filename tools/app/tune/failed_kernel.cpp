#include "tools/app/tune/failed_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "db/run_record.hpp"
#include "kernels/spec/executor.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/in_memory.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

// A file's path stays the same when it is edited, but the path of a kernel in memory does not.
bool has_same_source_and_a_size(const db::Subject& a, const db::Subject& b) {
  const auto sizes = kernels::spec::sizes_of(b.problem);
  return a.software.path == b.software.path &&
         a.software.path.starts_with(kernels::spec::path_in_memory()) &&
         a.device.is_same_hardware(b.device) &&
         std::ranges::any_of(kernels::spec::sizes_of(a.problem), [&](const Shape& each) {
           return std::ranges::count(sizes, each) > 0;
         });
}

void withdraw(db::Database& database, const db::Winner& winner, const std::string& cause) {
  std::set sets{winner.standing.configuration};
  if (winner.spread) sets.insert(winner.spread->sets.begin(), winner.spread->sets.end());
  db::RunRecord record(database, {.command = "verify", .subject = winner.subject});
  for (const auto& set : sets)
    record.add_trial(Purpose::verification, {set, Status::wrong_result, cause}, 0);
}

constexpr const char* no_reference = "nothing tells which output is right";

// Those that were held against the stand-in. A write out of bounds is wrong whatever that gives.
std::vector<Trial> compared_trials(db::Database& database, const db::Subject& subject,
                                   const Job& job, const std::string& places) {
  const auto is_at_a_place = [&](const std::string& cause) {
    std::istringstream lines(places);
    for (std::string line; std::getline(lines, line);) {
      if (cause.starts_with(line)) return true;
    }
    return places.empty();
  };
  auto trials = db::stored_trials(database, subject);
  for (auto& trial : trials) {
    if (trial.cause == no_reference) trial.status = Status::ok;  // it was withdrawn for agreeing
  }
  std::erase_if(trials, [&](const Trial& trial) {
    if (!is_failure(trial.status))
      return job.served(trial.configuration, job.domain.all()).size() < job.domain.size();
    return trial.status != Status::wrong_result || !is_at_a_place(trial.cause) ||
           trial.cause.find(kernels::spec::stray_write_cause) != std::string::npos;
  });
  return trials;
}

}  // namespace

void require_credible_stand_in(db::Database& database, const Summary& summary, const Job& job,
                               const std::string& places, bool has_tried_all) {
  constexpr int telling_trials = 8;
  const auto trials = compared_trials(database, summary.subject, job, places);
  const bool are_many =
      std::ranges::count(trials, Status::wrong_result, &Trial::status) >= telling_trials;
  std::vector<std::string> names;
  for (const auto& suspect : find_suspects(trials)) {
    if ((are_many || has_tried_all) && suspect.right_values == 1 && suspect.wrong_values.size() > 1)
      names.push_back(suspect.parameter);
  }
  const bool stands_alone = are_many && std::ranges::all_of(trials, [&](const Trial& it) {
                              return is_failure(it.status) || it.configuration == summary.current;
                            });
  if (names.empty() && !stands_alone) return;
  for (const auto& winner :
       db::winners(database, summary.subject.problem.kernel, db::any_criterion)) {
    if (winner.verified && winner.subject.is_same_as(summary.subject))
      withdraw(database, winner, no_reference);
  }
  throw JobError(
      fmt::format("the kernel's output changes with {}, and {}, since the default configuration "
                  "breaks a condition. Mend the kernel or the defaults, or give a reference.\n{}",
                  names.empty() ? "every set that was tried" : join(names), no_reference,
                  summary.reference_account));
}

std::optional<Trial> withdrawal_of(db::Database& database, const db::Subject& subject,
                                   const Configuration& set) {
  for (const auto& trial : db::stored_trials(database, subject)) {
    if (trial.configuration == set && trial.cause == no_reference) return trial;
  }
  return std::nullopt;
}

void store_failed_kernel(db::Database& database, const db::Subject& subject,
                         const NamedValues& settings, std::vector<Trial> failures) {
  // Other failures may be the machine's, and are tried again.
  std::erase_if(failures, [](const Trial& trial) {
    return trial.status != Status::wrong_result && trial.status != Status::build_failed;
  });
  if (failures.empty()) return;
  db::RunRecord record(database, {"tune", subject, settings});
  for (const auto& trial : failures) record.add_trial(Purpose::baseline, trial, 0);
  if (std::ranges::count(failures, Status::wrong_result, &Trial::status) == 0) return;
  for (const auto& winner : db::winners(database, subject.problem.kernel, db::any_criterion)) {
    if (winner.verified && !winner.source && has_same_source_and_a_size(winner.subject, subject))
      withdraw(database, winner, "the run " + record.id() + " found no set of this source right");
  }
}

}  // namespace tuner::app
