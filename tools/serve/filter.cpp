#include "tools/serve/filter.hpp"

#include <algorithm>

#include "tools/cli/flags/flag_record.hpp"
#include "tuner/core/error.hpp"

namespace tuner::service {

void take_problem(Query& query, cli::ProblemFlags& problem) {
  cli::FlagRecord unused;
  problem.declare_lists(unused);  // which names the sizes
  problem.kernel_name = query.take("kernel");
  problem.precision = query.take("precision");
  for (auto& [name, size] : problem.sizes) size = query.take(name);
  if (problem.names_a_file())
    throw InputError(
        "kernel must be a name, not a file: the server compiles only its built-in kernels");
  static_cast<void>(problem.given_sizes());
}

Filter::Filter(Query& query, const std::vector<Device>& present) {
  take_problem(query, problem);
  device.device = query.take("device");
  if (device.device && cli::names_a_present_device(*device.device))
    device.device = present_device(*device.device, present).model();
}

cli::Words Filter::words() const {
  auto copy = *this;
  cli::FlagRecord record;
  copy.problem.declare_as_filter(record);
  copy.device.declare(record);
  return record.words();
}

Device present_device(const std::string& word, const std::vector<Device>& present) {
  if (present.empty()) throw InputError("this server has no OpenCL device");
  const auto by_id = std::ranges::find(present, word, &Device::hardware_id);
  return by_id != present.end() ? *by_id : cli::DeviceFlags{.device = word}.choose({present});
}

}  // namespace tuner::service
