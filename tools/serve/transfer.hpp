// `push` and `pull`. Each end counts a run's rows, and what one has more of is sent in batches,
// each of which is stored whole or not at all. Rows have the same key everywhere, so none can
// double.
#pragma once

#include "tools/app/selection.hpp"
#include "tools/serve/client.hpp"

namespace tuner::service {

struct Transferred {
  std::int64_t runs = 0;
  std::int64_t new_results = 0;
};

Transferred push(const app::Context& context, Client& server, const app::Selection& selection);
Transferred pull(const app::Context& context, Client& server, const app::Selection& selection);

// Whether imported results are for a device of this machine, and have not been checked here.
bool has_results_to_verify(const app::Context& context);

}  // namespace tuner::service
