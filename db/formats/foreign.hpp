// What the formats of Kernel Tuner, T4, KTT and CLTune have in common. Their functions throw
// InputError.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "db/formats/sheet.hpp"
#include "db/formats/tape.hpp"
#include "db/queries.hpp"

namespace tuner::db {

// A list, such as a tile's two sides, counts as one value.
Value foreign_value(Item value);

// Empty if it is absent or null; a number as it is written.
std::string text_at(const nlohmann::json& holder, const std::string& key);

// Empty for a failure, which tuners write as null or as a word. A number in quotes is an error.
std::optional<double> measured(Item value);

double milliseconds_in(const std::string& unit);

// The results of a file that may have several kernels, by name.
using KernelTables = std::map<std::string, ResultTable, std::less<>>;
ResultTable& table_of(KernelTables& tables, std::string_view kernel);

std::string stem_of(const std::string& file_name);  // "conv" of "a/conv.json.gz"

// Gives the sheet its identity, and the user's names where the file has none. A kernel that nobody
// names is called `stand_in`, and is told from others of that name by its parameters.
void complete_names(Sheet& sheet, const SheetNames& names, const std::string& stand_in);

// After the names. An objective other than the time makes a problem of its own.
void apply_objective(Sheet& sheet, Metrics metrics, const std::string& named);

// No format has a place for the precision or for a whole device, so our exports add one object that
// other readers ignore.
nlohmann::json subject_note(const Subject& subject);

// Completes the sheet from `holder`, which may have such a note.
void apply_subject_note(const nlohmann::json& holder, Sheet& sheet);

inline constexpr const char* subject_note_key = "tuner";

// On the clock that the trial's median is on.
std::vector<double> run_times_ms(const Trial& trial);

}  // namespace tuner::db
