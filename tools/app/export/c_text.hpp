// Values as C source.
#pragma once

#include <string>

#include "tools/preload/rule.hpp"

namespace tuner::app {

// A string literal of C and C++, whatever bytes the text has.
std::string c_literal(const std::string& text);
std::string c_initializer(const tuner_condition& condition);

}  // namespace tuner::app
