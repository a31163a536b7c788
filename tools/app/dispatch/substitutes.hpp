// Which calls the native gemm and gemv take in CLBlast's place, and with which sets.
#pragma once

#include "db/queries.hpp"
#include "tools/app/dispatch/table_rules.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::app {

// Whether it is a problem of one of those two, in a precision in which they stand in.
bool can_substitute(const Problem& problem);

// One device's results in one precision.
struct SubstituteSources {
  Consumer consumer = Consumer::run;
  std::vector<const db::Winner*> winners;      // of those kernels, in the order of merit
  std::vector<const db::Verdict*> verdicts;    // on their sets, the latest first
  std::vector<const db::StoredTable*> tables;  // of CLBlast, the latest first
};

// One for each kernel that has a winner. It has no routes if it is not known to be faster at any
// call.
std::vector<preload::Substitute> substitutes(const SubstituteSources& sources);

// Of a native kernel's table over the spread: its set for a column-major call.
int native_set_for(const DispatchTable& native, const Shape& call);

// CLBlast's table over the same spread, with a last set for the calls that the native kernel takes
// under `run`.
DispatchTable with_substitute(DispatchTable clblast, const DispatchTable& native);

}  // namespace tuner::app
