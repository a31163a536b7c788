// Which of the stored results a request means.
#pragma once

#include <set>

#include "db/queries.hpp"
#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"

namespace tuner::app {

struct Selection {
  ProblemChoice problem;
  Text device_name;              // looked up in the database, so it need not be present
  std::optional<Device> device;  // instead, one of this machine's
};

// For a message.
std::string first_few(const std::set<std::string>& names);

// A device's number is this machine's, so that lists the devices.
Selection make_selection(const Context& context, ProblemChoice problem, const DeviceChoice& device);

// These keep the order, and throw InputError for a name that is not known or stored. Dispatch
// tables go by precision and device; there are none if kernels other than "workload" are named.
std::vector<db::Winner> select(std::vector<db::Winner> winners, const Selection& selection);
std::vector<db::StoredRun> select(std::vector<db::StoredRun> runs, const Selection& selection);
std::vector<db::StoredTable> select(std::vector<db::StoredTable> tables,
                                    const Selection& selection);

// What an imported run holds can be unknown to this release: a family, a routine, a parameter.
// These say what, or are empty. select() leaves such dispatch tables out.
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

// Empty for one over a spread.
inline Shape tuned_sizes(const db::Winner& winner) {
  return winner.spread ? Shape() : winner.subject.problem.arguments;
}

// Of several winners for a kernel, that which users are best served by comes first: a verified one,
// then one that holds at all sizes, then one that gained something, then the latest.
void order_by_merit(std::vector<db::Winner>& winners);

}  // namespace tuner::app
