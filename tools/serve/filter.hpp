// The parameters that choose problems and devices, as the commands' flags.
#pragma once

#include "tools/app/child.hpp"
#include "tools/cli/flags/target.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

// Takes kernel, precision and the sizes. No client can name a file by them.
void take_problem(Query& query, cli::ProblemFlags& problem);

struct Filter {
  cli::ProblemFlags problem;
  cli::DeviceFlags device;

  // Also takes `device`: an id, a part of a name, or the number of one of `present`.
  Filter(Query& query, const std::vector<Device>& present);

  [[nodiscard]] cli::Words words() const;
};

// One of the server's own devices. Throws InputError.
Device present_device(const std::string& word, const std::vector<Device>& present);

}  // namespace tuner::service
