// Which of the stored results the flags ask for. A device's name is looked up in the database, so
// it need not be present; its number is this machine's.
#pragma once

#include "db/queries.hpp"
#include "tools/cli/flags/target.hpp"

namespace tuner::cli {

// Both put the latest first, and throw InputError for a name that is not known or stored.
std::vector<db::Winner> select_winners(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device);
std::vector<db::StoredRun> select_runs(const db::Database& database, const ProblemFlags& problem,
                                       const DeviceFlags& device);
// By precision and device; none if kernels other than "workload" are named.
std::vector<db::StoredTable> select_tables(const db::Database& database,
                                           const ProblemFlags& problem, const DeviceFlags& device);
void narrow(std::vector<db::StoredTable>& dispatch_tables, const ProblemFlags& problem,
            const DeviceFlags& device);
void narrow(std::vector<db::Winner>& winners, const ProblemFlags& problem,
            const DeviceFlags& device);

// What an imported run holds can be unknown to this release: a family, a routine, a parameter.
// These say what, or are empty. select_tables() and narrow() leave such dispatch tables out.
std::string unknown_part(const db::Winner& winner);
std::string unknown_part(const db::StoredTable& stored);

// Results from a file belong to every device of their model.
bool belongs_to(const db::Winner& winner, const Device& device);
bool belongs_to(const db::StoredRun& run, const Device& device);

// What `verify` checks and `run` may use: also what another machine has put into a shared database.
bool is_meant_for(const db::Winner& winner, const Device& device);
bool is_meant_for(const db::StoredRun& run, const Device& device);

// A stored problem, as workers need it. There is none for another tuner's, or for a user's kernel
// whose files are gone or edited.
std::optional<Problem> runnable_problem(const db::Subject& subject);

// The problem with the best sets that are stored for its kernel's prerequisites on this device.
Problem with_companions(Problem problem, const Device& device, const db::Database& database);

// Of several winners for a kernel, that which users are best served by comes first: a verified one,
// then one that gained something, then the latest.
void order_by_merit(std::vector<db::Winner>& winners);

}  // namespace tuner::cli
