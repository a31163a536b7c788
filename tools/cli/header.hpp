// `export --format header`: fills in configs/header.h.in.
#pragma once

#include "tools/cli/shipment.hpp"

namespace tuner::cli {

std::string header_text(const std::vector<Shipment>& shipments);

// The set that the header gives to one of a lineup's calls. There a change of set takes overrides,
// so a call leaves the usual set only if it gains more than the way there and back costs.
int set_in_header(const Lineup& lineup, const Assignment& call);

}  // namespace tuner::cli
