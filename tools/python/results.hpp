// A job's result, as tuner/records.py reads it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/app/tune/summary.hpp"

namespace tuner::python {

// With all stored trials of the problem that its space still has.
nlohmann::json results_json(const db::Database& database, const app::Summary& summary);

}  // namespace tuner::python
