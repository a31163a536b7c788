#include "kernels/clblast/library_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tuner::kernels::clblast {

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

Job LibraryKernel::plan(const Problem& problem, const Device& device,
                        const Configuration& current) const {
  Job job{.problem = problem,
          .baseline = current,
          .checks = {{}},
          .verification = {.builds = description_.whole_builds}};
  for (const auto& text : description_.shapes)
    job.checks[0].shapes.push_back(parse_assignments(text));
  job.checks[0].shapes.emplace_back();  // the tuned size

  if (!description_.guard.empty() && !device.is_cpu() &&
      problem.arguments == info().default_arguments)
    job.guards = {parse_assignments(description_.guard)};

  for (const auto& sibling : description_.siblings) {
    if (!sibling.exists(problem.precision)) continue;
    Check check{.program = sibling.routine.empty() ? "batched" : sibling.routine,
                .fidelity = Fidelity::reduced,
                .is_sibling = true};
    for (const auto& text : sibling.shapes) {
      check.shapes.push_back(parse_assignments(text));
      if (!sibling.routine.empty()) check.shapes.back()["routine"] = sibling.routine;
    }
    job.checks.push_back(std::move(check));
    job.verification.builds_beside += sibling.builds;
  }
  job.exclusion = [this, current](const Configuration& configuration) {
    const auto found = new_defects(configuration, current);
    const auto lasting = std::ranges::find_if(found, &Defect::in_every_release);
    return lasting == found.end() ? std::string() : lasting->text;
  };
  return job;
}

std::unique_ptr<Executor> LibraryKernel::make_executor(const Problem& problem,
                                                       const Backend& backend) const {
  auto accompanied = problem;
  accompanied.companions.insert(description_.companions.begin(), description_.companions.end());
  const auto shape = overlay(timed_size(problem), parse_assignments(description_.call));
  return make_routine_workload(accompanied, info().table,
                               {shape, description_.kernel, description_.timing},
                               opencl::Backend::from(backend));
}

}  // namespace tuner::kernels::clblast
