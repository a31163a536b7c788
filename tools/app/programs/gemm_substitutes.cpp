#include "tools/app/programs/gemm_substitutes.hpp"

#include <algorithm>

#include "kernels/native/catalogue.hpp"
#include "kernels/native/gemm/gemm.hpp"
#include "tools/app/selection.hpp"
#include "tools/app/workload/call_columns.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::app {
namespace {

namespace native = kernels::native;
namespace spec = kernels::spec;

// The two whole calls were timed by different commands.
constexpr double clearly_faster = 0.9;

// Offsets and leading dimensions change no launch, so they are left to the call.
preload::Substitute substitute_for(const Problem& problem, const Configuration& set) {
  const native::Recipe recipe(native::gemm().variant(problem), set, problem.arguments);
  const auto size = [&](const std::string& name) {
    return value_or<std::int64_t>(problem.arguments, name, 0);
  };
  std::vector<Operand> integers;
  for (const auto& slot : recipe.slots) {
    if (slot.is_integer()) integers.emplace_back(size(slot.name));
  }
  const auto variables = recipe.variables(integers);
  preload::Substitute made{.name = "gemm at " + describe_shape(problem.arguments),
                           .definitions = recipe.definitions,
                           .scratch_bytes = static_cast<std::size_t>(
                               spec::value_of(recipe.scratch_bytes.front().expression, variables))};
  for (const auto& [kernel, launch, arguments] : recipe.launches->unroll(variables)) {
    made.launches.push_back({kernel, launch.global, launch.local});
    for (const auto& argument : arguments) {
      const auto* index = std::get_if<spec::ArgumentIndex>(&argument);
      const auto name = index != nullptr ? recipe.slots[index->value].name : "";
      const auto value = index != nullptr ? static_cast<std::int32_t>(size(name))
                                          : std::get<std::int32_t>(argument);
      made.launches.back().arguments.emplace_back(problem.arguments.contains(name) ? "" : name,
                                                  value);
    }
  }
  return made;
}

}  // namespace

// A row-major product is the column-major one of the operands swapped.
std::optional<Problem> gemm_problem(const Shape& call, Precision precision) {
  const auto& gemm = native::gemm();
  if (call.at("routine") != Value(gemm.name()) ||
      std::ranges::count(gemm.info().precisions, precision) == 0)
    return std::nullopt;
  auto shape = gemm.arguments(call);
  for (const char* name : {"trans_a", "trans_b"})
    shape[name] = Value(shape.at(name) == Value("N") ? "N" : "T");
  if (call.at("layout") == Value("row")) {
    std::swap(shape.at("m"), shape.at("n"));
    std::swap(shape.at("trans_a"), shape.at("trans_b"));
  }
  return Problem{gemm.name(), precision, shape};
}

std::string gemm_source() {
  return native::gemm().variant({.arguments = native::gemm().info().default_arguments}).source();
}

GemmSubstitutes::GemmSubstitutes(const Device& device, const std::vector<db::Winner>& winners,
                                 const std::vector<db::Verdict>& verdicts) {
  const auto is_gemm = [](const Problem& problem) {
    return native::kernel_of(problem) == &native::gemm();
  };
  std::map<std::pair<Precision, Shape>, const db::Winner*> best;
  for (const auto& winner : winners) {
    const auto& problem = winner.subject.problem;
    if (is_gemm(problem) && is_meant_for(winner, device))
      best.try_emplace({problem.precision, problem.arguments}, &winner);
  }
  for (const auto& [subject, configuration, passed] : verdicts) {
    const auto& [where, software, problem] = subject;
    if (!passed || !is_gemm(problem)) continue;
    const auto found = best.find({problem.precision, problem.arguments});
    if (found == best.end()) continue;
    const auto& winner = *found->second;
    if (!winner.has_failed && !winner.standing.samples.empty() &&
        configuration == winner.standing.configuration && where.id() == device.id() &&
        software.id == native::gemm().variant(problem).fingerprint())
      verified_.emplace(found->first, &winner.standing);
  }
}

std::optional<preload::Substitute> GemmSubstitutes::for_call(const Assignment& call,
                                                             Precision precision) const {
  const auto problem = gemm_problem(call.shape, precision);
  const auto found = problem ? verified_.find({precision, problem->arguments}) : verified_.end();
  if (!problem || found == verified_.end() ||
      median_ms(found->second->samples, Clock::host) > clearly_faster * call.ms_under(call.set))
    return std::nullopt;
  auto substitute = substitute_for(*problem, found->second->configuration);
  substitute.key = call_of(call.shape, number(precision)).key();
  return substitute;
}

}  // namespace tuner::app
