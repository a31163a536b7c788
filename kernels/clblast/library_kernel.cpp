#include "kernels/clblast/library_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tuner::kernels::clblast {

std::int64_t size_in(const Configuration& set, const char* name) {
  const auto* given = set.contains(name) ? std::get_if<std::int64_t>(&set.at(name)) : nullptr;
  return given != nullptr ? *given : 1;
}

bool LibraryKernel::takes(const Problem& problem) const {
  const auto is_size_for = [](const auto& given, const auto& usual) {
    const auto* size = std::get_if<std::int64_t>(&given.second);
    return given.first == usual.first && size != nullptr && *size > 0;
  };
  return problem.precision != Precision::unstated &&
         std::ranges::equal(problem.arguments, info().default_arguments, is_size_for);
}

std::string LibraryKernel::remark(const Problem& problem) const {
  const auto timed = timed_size(problem);
  if (timed == problem.arguments) return {};
  return fmt::format("The library never launches {} at {}, so it is timed at {}.",
                     description_.kernel, describe_shape(problem.arguments), describe_shape(timed));
}

Footprint LibraryKernel::footprint(const Problem& problem) const {
  return footprint_of(description_.volume({timed_size(problem)}).buffers, problem.precision);
}

Work LibraryKernel::work(const Problem& problem) const {
  const auto volume = description_.volume({timed_size(problem)});
  return {.operations = volume.operations * (is_complex(problem.precision) ? 4 : 1),
          .bytes = volume.moved * static_cast<double>(element_bytes(problem.precision))};
}

Plan LibraryKernel::plan(const Problem& problem, const Device& /*device*/,
                         const Configuration& current) const {
  Plan planned{.checks = {{.build_mode = whole_source}},
               .verification = {.builds = description_.whole_builds},
               .faithful_mode = untouched};
  for (const auto& text : description_.shapes)
    planned.checks[0].shapes.push_back(parse_assignments(text));
  planned.checks[0].shapes.emplace_back();  // the tuned size

  for (const auto& sibling : description_.siblings) {
    if (!sibling.exists(problem.precision)) continue;
    Check check{.program = sibling.routine.empty() ? "batched" : sibling.routine,
                .is_sibling = true};
    for (const auto& text : sibling.shapes) {
      check.shapes.push_back(parse_assignments(text));
      if (!sibling.routine.empty()) check.shapes.back()["routine"] = sibling.routine;
    }
    planned.checks.push_back(std::move(check));
    planned.verification.builds_beside += sibling.builds;
  }
  planned.exclusion = [this, current](const Configuration& configuration) {
    const auto found = lasting_defects(configuration, current);
    return found.empty() ? std::string() : found.front().text;
  };
  return planned;
}

std::unique_ptr<Executor> LibraryKernel::make_executor(const Problem& problem,
                                                       const Backend& backend) const {
  auto accompanied = problem;
  accompanied.companions.insert(description_.companions.begin(), description_.companions.end());
  return make_kernel_executor(accompanied, info().table, timed_call(problem),
                              opencl::Backend::from(backend));
}

TimedCall LibraryKernel::timed_call(const Problem& problem) const {
  return {overlay(timed_size(problem), parse_assignments(description_.call)), description_.kernel,
          description_.timing};
}

}  // namespace tuner::kernels::clblast
