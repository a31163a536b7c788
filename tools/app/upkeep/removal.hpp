// Deleting results, in two steps, so that the user can see what will go.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/app/selection.hpp"

namespace tuner::app {

// A run must meet all that is given.
struct RemovalRequest {
  std::vector<std::string> runs;  // ids, or their starts
  Selection selection;
  Text source;  // a part of the path or address that runs were imported from
};

struct Removal {
  std::vector<db::StoredRun> runs;

  // The last of those were not asked for. Their winners fail a check of the others, and would be
  // used again without it.
  std::size_t withdrawn = 0;
  std::int64_t trials = 0;
};

// Changes nothing. Throws InputError if the request names nothing, or what is not stored.
Removal plan_removal(const db::Database& database, const RemovalRequest& request);

void remove(db::Database& database, const Removal& removal);

nlohmann::json removal_json(const Removal& removal, bool is_done);

}  // namespace tuner::app
