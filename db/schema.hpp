// The layout of the database, as the steps that lead to it.
//
// Databases get merged, so no key depends on the order of insertion: a device is keyed by its
// content, a run by a UUID, and all else by its run. Results are only appended, or removed with
// their whole run; the winners are worked out from them (see result_index.hpp).
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace tuner::db {

// "TUNE", in the file's header: tells our files from other programs' SQLite databases.
inline constexpr int application_id = 0x54554E45;

// Element i takes a database from version i to version i + 1. What a released step does to the
// tables never changes.
std::span<const char* const> migrations();

// The tables of a run that travel with it, each with its primary key, whose columns come first.
const std::map<std::string, std::vector<std::string>>& run_tables();

}  // namespace tuner::db
