// Reads the JSON form of a space, which docs/spaces.md describes.
#pragma once

#include <string>
#include <string_view>

#include "tuner/space/constrained_space.hpp"

namespace tuner {

// `source` names the text in errors. Throws InputError.
SpaceDescription parse_space(std::string_view text, const std::string& source);

}  // namespace tuner
