// Gives a device a name of the user's choice, which every command then shows and takes.
#pragma once

#include "tools/app/device_choice.hpp"

namespace tuner::app {

// `word` is the number of one of `present`, or an id or a part of a name. An empty label takes the
// present one away. Throws InputError.
Device label_device(const Context& context, const std::vector<Device>& present,
                    const std::string& word, const std::string& label);

}  // namespace tuner::app
