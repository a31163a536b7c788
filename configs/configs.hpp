#pragma once

#include <string_view>

namespace tuner {

// The text of a file of this folder, such as "xgemm/wide.json", as it was at build time.
std::string_view embedded_config(std::string_view name);

}  // namespace tuner
