// A capture's arguments, as entries of a T1 file.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace tuner::app {

// Of one item of the layer's description, without the keys that give its data. Throws JobError if
// T1 cannot describe it.
nlohmann::json argument_entry(const nlohmann::json& captured);

// Null unless the value is a number that JSON holds exactly.
nlohmann::json value_as_number(const nlohmann::json& captured);

std::string value_bytes(const nlohmann::json& captured);

}  // namespace tuner::app
