// A winner, as `best` and `compare` print it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/app/findings.hpp"

namespace tuner::app {

nlohmann::json winner_json(const db::Winner& winner);

// Null if it is not stated.
nlohmann::json precision_json(Precision precision);

nlohmann::json limit_json(const std::optional<ShareOfLimit>& limit);

}  // namespace tuner::app
