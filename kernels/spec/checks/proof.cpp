#include "kernels/spec/checks/proof.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

// As 0, 255, 0.1 or the end of a type's range, which a kernel can write without computing anything.
bool is_round(double number) {
  const double size = std::abs(number);
  const auto is_power_of_two = [](double x) { return x == std::ldexp(1, std::ilogb(x)); };
  return size >= std::numeric_limits<float>::max() ||
         static_cast<float>(std::strtod(fmt::format("{:g}", size).c_str(), nullptr)) ==
             static_cast<float>(size) ||
         is_power_of_two(size) || is_power_of_two(size + 1);
}

}  // namespace

// A kernel without inputs may well fill a buffer with one number, and an iteration may converge to
// one.
void require_proof(const KernelSpec& spec, const ReferenceTrials& trials,
                   const std::vector<InputSet>& sets, std::vector<std::string>& warnings) {
  std::vector<ExpectedOutputs> all;
  for (const auto& set : sets) all.push_back(trials.outputs_on(set));
  const bool has_inputs = std::ranges::any_of(sets, [](const InputSet& set) {
    return set.has(Fill::any_sign) || set.has(Fill::same_range);
  });
  std::vector<std::string> idle;
  std::vector<std::string> idle_outputs;  // the others look like inputs
  bool proves = spec.has_reference_data();
  for (std::size_t i = 0; i < spec.arguments.size(); ++i) {
    const auto& argument = spec.arguments[i];
    if (!argument.is_compared) continue;
    std::set<double> firsts;
    bool varies = false;
    for (const auto& expected : all) {
      const auto& findings = expected.findings(i);
      if (findings.written > findings.not_finite) firsts.insert(findings.first);
      varies |= findings.varies != 0;
    }
    const bool tells = varies || firsts.size() > 1;
    proves |= tells || (!firsts.empty() && (!has_inputs || !is_round(*firsts.begin())));
    if (tells) continue;
    idle.push_back(fmt::format("{} is {}", argument.name,
                               firsts.empty() ? "left untouched, or not finite"
                                              : fmt::format("all {:g}", *firsts.begin())));
    if (!firsts.empty() || argument.is_output_only || argument.is_constant)
      idle_outputs.push_back(idle.back());
  }
  if (!proves)
    throw JobError(
        fmt::format("the reference proves nothing: on all inputs that were tried, {}; "
                    "give inputs on which its output varies",
                    join(idle, " and ")));
  if (!idle_outputs.empty())
    warnings.push_back(
        fmt::format("On all inputs, the reference's {}.", join(idle_outputs, " and ")));
}

}  // namespace tuner::kernels::spec
