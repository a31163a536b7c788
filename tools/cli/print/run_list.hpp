#pragma once

#include <cstdio>
#include <span>

#include "db/queries.hpp"

namespace tuner::cli {

// A line for each of the first `most`, and one for the rest.
void print_runs(const db::Database& database, std::span<const db::StoredRun> runs, std::size_t most,
                std::FILE* to = stdout);

}  // namespace tuner::cli
