// The man page and the shell's completion, made from what the commands declare.
#pragma once

#include "tools/cli/command.hpp"

namespace tuner::cli {

using Commands = std::vector<std::unique_ptr<Command>>;  // the first is the default

std::string man_page(const Commands& commands);
std::string bash_completion(const Commands& commands);

}  // namespace tuner::cli
