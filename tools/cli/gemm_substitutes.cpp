#include "tools/cli/gemm_substitutes.hpp"

#include <algorithm>

#include "kernels/native/gemm/gemm.hpp"
#include "tools/cli/call_columns.hpp"
#include "tools/cli/selection.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::cli {
namespace {

namespace native = kernels::native;
namespace source = kernels::source;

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
                           .scratch_bytes = static_cast<std::size_t>(source::value_of(
                               recipe.scratch_bytes.front().expression, variables))};
  for (const auto& [kernel, launch, arguments] : recipe.launches->unroll(variables)) {
    made.launches.push_back({kernel, launch.global, launch.local});
    for (const auto& argument : arguments) {
      const auto* index = std::get_if<source::ArgumentIndex>(&argument);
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

std::vector<preload::Substitute> gemm_substitutes(const db::StoredLineup& stored,
                                                  const Device& device,
                                                  const std::vector<db::Winner>& winners,
                                                  const std::vector<db::Verdict>& verdicts) {
  const auto precision = stored.subject.problem.precision;
  std::vector<preload::Substitute> all;
  for (const auto& call : stored.lineup.calls) {
    const auto problem = gemm_problem(call.shape, precision);
    const auto winner = std::ranges::find_if(winners, [&](const db::Winner& each) {
      return each.subject.problem == problem && is_meant_for(each, device);
    });
    if (winner == winners.end() || winner->has_failed || winner->standing.samples.empty()) continue;
    const auto& standing = winner->standing;
    const auto version = native::gemm().variant(*problem).fingerprint();
    const bool has_passed = std::ranges::any_of(verdicts, [&](const db::Verdict& verdict) {
      const auto& [where, software, checked] = verdict.subject;
      return verdict.passed && checked == problem && where.id() == device.id() &&
             software.id == version && verdict.configuration == standing.configuration;
    });
    if (!has_passed ||
        median_ms(standing.samples, Clock::host) > clearly_faster * call.ms_under(call.set))
      continue;
    all.push_back(substitute_for(*problem, standing.configuration));
    all.back().key = call_of(call.shape, number(precision)).key();
  }
  return all;
}

}  // namespace tuner::cli
