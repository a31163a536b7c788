#include "tools/preload/plan.hpp"

#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

namespace tuner::preload {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, routine, precision, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelPlan, name, table, parameters, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineupPlan, name, sets, calls, single_serves, why_kept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, name, platform, platform_version, driver, place,
                                   library, build_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SubstituteLaunch, kernel, global, local, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Substitute, key, name, definitions, scratch_bytes, launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, identity, precision, kernels, lineups, substitutes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, verbose, targets, gemm_source)

namespace {

constexpr std::size_t piece_bytes = 100'000;  // Linux takes no variable over 128 KiB

std::string variable(std::size_t piece) { return "TUNER_PLAN_" + std::to_string(piece); }

}  // namespace

void put_in_environment(const Plan& plan) {
  remove_plan_from_environment();
  const auto text =
      nlohmann::json(plan).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (std::cmp_greater(text.size(), sysconf(_SC_ARG_MAX) / 2)) {
    throw std::length_error("the stored workloads are too large for the environment");
  }
  for (std::size_t piece = 0; piece * piece_bytes < text.size(); ++piece) {
    setenv(variable(piece).c_str(), text.substr(piece * piece_bytes, piece_bytes).c_str(), 1);
  }
}

void remove_plan_from_environment() {
  for (std::size_t piece = 0; std::getenv(variable(piece).c_str()) != nullptr; ++piece) {
    unsetenv(variable(piece).c_str());
  }
}

std::optional<Plan> plan_from_environment() {
  std::string text;
  for (std::size_t piece = 0; const char* part = std::getenv(variable(piece).c_str()); ++piece) {
    text += part;
  }
  if (text.empty()) return std::nullopt;
  return nlohmann::json::parse(text).get<Plan>();
}

}  // namespace tuner::preload
