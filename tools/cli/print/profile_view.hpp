// What `trace` and `tune -- PROGRAM` print.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/app/programs/tune_program.hpp"

namespace tuner::cli {

// To standard error, since standard output is the program's.
void print_profile(const app::Profile& profile);
nlohmann::json profile_json(const app::Profile& profile);

void print_program_summary(const app::ProgramSummary& summary, const std::string& run_command);
nlohmann::json program_json(const app::ProgramSummary& summary);

}  // namespace tuner::cli
