// The best stored set for a device, kernel, precision and size.
#pragma once

#include "db/queries.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

// `winners` are in order of merit. Throws Refusal and InputError.
Reply look_up(Query& query, const std::vector<db::Winner>& winners,
              const std::vector<Device>& present);

}  // namespace tuner::service
