// What Kernel Tuner's cache and T4 have in common. Neither has a place for the precision or for a
// whole device, so our exports add one object that other readers ignore.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "db/formats/sheet.hpp"
#include "db/formats/tape.hpp"
#include "db/queries.hpp"

namespace tuner::db {

// A list, such as a tile's two sides, counts as one value.
Value foreign_value(Item value);

nlohmann::json subject_note(const Subject& subject);

// Completes the sheet from `holder`, which may have such a note.
void apply_subject_note(const nlohmann::json& holder, Sheet& sheet);

inline constexpr const char* subject_note_key = "tuner";

// On the clock that the trial's median is on.
std::vector<double> run_times_ms(const Trial& trial);

}  // namespace tuner::db
