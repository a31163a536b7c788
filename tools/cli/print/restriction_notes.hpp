// What the summary of `tune` says where CLBlast's files get other parameters than the winner's.
#pragma once

#include "tools/cli/print/summary.hpp"

namespace tuner::cli {

// What those files hold in the winner's place; absent if they hold the winner, or nothing.
std::optional<Standing> restricted_standing(const app::Summary& summary);

// Mostly none.
std::vector<std::string> restriction_notes(const app::Summary& summary);

}  // namespace tuner::cli
