// The page with the server's answers embedded, so that it works offline.
#pragma once

#include "tools/app/selection.hpp"

namespace tuner::service {

std::string report_page(const app::Context& context, const app::Selection& selection);

}  // namespace tuner::service
