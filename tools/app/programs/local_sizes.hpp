// The stored winners of captured launches, as `run` applies them.
#pragma once

#include "db/queries.hpp"
#include "tools/app/context.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::app {

// A winner is stored with this as its kernel's label; see KernelInMemory.
std::string label_of_launch(std::uint64_t key);

// Why `run` does not apply this winner; empty if it does.
std::string why_not_applied(const Standing& winner, std::optional<double> baseline_ms);

preload::Extents local_size_in(const Configuration& set);

// The latest for each launch, device and driver.
std::vector<preload::LocalSize> local_sizes_on_this_machine(const Context& context,
                                                            const db::Database& database);

}  // namespace tuner::app
