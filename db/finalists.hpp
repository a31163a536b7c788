// What a run has found besides its winner.
#pragma once

#include <string>
#include <vector>

#include "db/result_index.hpp"

namespace tuner::db {

// In the order of its run's last final: the baseline, and the sets that passed their verification
// and have failed no check since.
std::vector<Standing> sound_finalists(const ResultIndex& index, const Winner& winner);

// The parameters that the library had without tuning; empty if the run does not tell.
Configuration stored_baseline(const Database& database, const std::string& run_id);

// A run's setting: whether its probe found GemmStridedBatched's fault in the library.
inline constexpr const char* strided_fault_setting = "strided_fault";

// Whether a local run has found that this build of the library does not have that fault.
bool is_known_to_lack_strided_fault(const Database& database, const Software& library);

}  // namespace tuner::db
