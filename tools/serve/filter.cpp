#include "tools/serve/filter.hpp"

#include <algorithm>

namespace tuner::service {

void add_flag(Words& words, const std::string& flag, const app::Text& value) {
  if (value && value->empty()) words.insert(words.end(), {flag, ""});
  if (value && !value->empty())
    words.push_back(flag + (flag.starts_with("--") ? "=" : "") + *value);
}

Filter::Filter(Query& query) {
  const auto take = [&](const char* name, const char* flag) {
    auto value = query.take(name);
    add_flag(flags, flag, value);
    return value;
  };
  auto& problem = selection.problem;
  problem.kernel = take("kernel", "--kernel");
  if (problem.names_a_file())
    throw InputError(
        "kernel must be a name, not a file: the server compiles only its built-in kernels");
  problem.set_precisions(take("precision", "--precision"));
  for (const auto& size : app::size_options())
    problem.set_size(size.argument, take(size.argument, size.flag));
}

Filter::Filter(Query& query, const std::vector<Device>& present) : Filter(query) {
  auto& name = selection.device_name = query.take("device");
  if (name && app::names_a_present_device(*name)) name = present_device(*name, present).model();
  add_flag(flags, "--device", name);
}

Device present_device(const std::string& word, const std::vector<Device>& present) {
  if (present.empty()) throw InputError("this server has no OpenCL device");
  const auto by_id = std::ranges::find(present, word, &Device::hardware_id);
  return by_id != present.end() ? *by_id : app::DeviceChoice{word}.choose(present);
}

}  // namespace tuner::service
