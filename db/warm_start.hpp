#pragma once

#include <vector>

#include "db/queries.hpp"

namespace tuner::db {

// The winners of this kernel at other sizes, in other precisions, under other drivers and on other
// devices of the same type, imported ones too.
std::vector<const Winner*> nearest_first(const std::vector<Winner>& winners,
                                         const Subject& subject);

// The distinct sets of the first of those.
std::vector<Configuration> related_winners(const std::vector<Winner>& winners,
                                           const Subject& subject, std::size_t most = 4);

}  // namespace tuner::db
