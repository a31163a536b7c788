#include "tools/app/tune/failed_kernel.hpp"

#include <algorithm>
#include <set>

#include "db/run_record.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/in_memory.hpp"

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

}  // namespace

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
