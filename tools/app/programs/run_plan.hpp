// What `run` may apply: a set goes only where this database has seen it pass its checks, with that
// device, driver and library.
#pragma once

#include <vector>

#include "db/queries.hpp"
#include "tools/app/context.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::app {

enum class Kernels { clblast, native_where_faster };

std::vector<preload::Target> targets_on_this_machine(const Context& context,
                                                     const db::Database& database,
                                                     Kernels allowed = Kernels::clblast);

// What the preloaded library would set for this call, as a set that spans tables.
Configuration set_under_run(const std::vector<preload::Target>& targets, const db::Subject& here,
                            const Shape& call);

}  // namespace tuner::app
