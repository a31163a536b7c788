#include "tools/cli/flags/stock.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "kernels/catalogue.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {

std::optional<std::string> stock_kernels(const std::string& program) {
  constexpr std::string_view prefix = "clblast_tuner_";
  const std::string name = std::filesystem::path(program).filename();
  if (!name.starts_with(prefix)) return std::nullopt;
  const auto wanted = name.substr(prefix.size());
  std::vector<std::string> names;
  for (const auto* kernel : kernels::clblast_kernels()) {
    if (kernel->name() == wanted || kernel->info().stock_program == wanted)
      names.push_back(kernel->name());
  }
  if (names.empty() || wanted.empty())
    throw InputError(fmt::format("CLBlast has no tuner called {}", name));
  return join(names, ",");
}

std::vector<std::string> stock_arguments() {
  const char* text = std::getenv("CLBLAST_ARGUMENTS");
  std::istringstream words(text != nullptr ? text : "");
  return {std::istream_iterator<std::string>(words), {}};
}

IdleFlags::IdleFlags()
    : flags_{{"--alpha", "no scalar selects a kernel"},
             {"--beta", "no scalar selects a kernel"},
             {"--max_l2_norm", "results are checked against the host, with no tolerance to set"}} {
  for (const char* name : {"--heuristic", "--pso_swarm_size", "--pso_inf_global", "--pso_inf_local",
                           "--pso_inf_random", "--ann_max_temperature"}) {
    flags_.push_back({name, "--strategy chooses the search"});
  }
}

void IdleFlags::declare(Flags& flags) {
  for (auto& flag : flags_) flags.option(flag.name, "X", flag.value, "");
}

void IdleFlags::report() const {
  for (const auto& [name, reason, value] : flags_) {
    if (value) log::info("Note: {} has no effect: {}.", name, reason);
  }
}

}  // namespace tuner::cli
