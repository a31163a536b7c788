// What a benchmark client prints: blocks of a title, a line of names and a line of values.
#pragma once

#include "tools/app/suites/bench.hpp"

namespace tuner::app::bench {

// Throws CandidateFailure if the arguments or the results are missing.
Cell read_client_output(const std::string& text);

}  // namespace tuner::app::bench
