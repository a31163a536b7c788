#include "tools/app/export/described_space.hpp"

#include <fmt/core.h>

#include "kernels/spec/user_kernel.hpp"
#include "tools/app/selection.hpp"
#include "tuner/core/log.hpp"

namespace tuner::app {

db::DescribedSpace described_space(const db::Subject& subject) {
  // Only a space that was measured in full can be replayed, and no larger one will have been.
  constexpr std::size_t largest_replayed_space = 200'000;

  if (!kernels::spec::is_source(subject.problem)) return {};
  const auto kernel = runnable_problem(subject).value_or(Problem()).user_kernel;
  if (kernel == nullptr) {
    log::info(
        "Note: Kernel Tuner needs the parameters in the order of {0}'s T1 file, which has "
        "moved or changed; name it with --kernel.",
        subject.problem.kernel);
    return {};
  }
  const auto& file = kernel->t1_file().value();
  const auto& parameters = kernel->spec().parameters;
  db::DescribedSpace space;
  for (const auto& entry : file.at("ConfigurationSpace").at("TuningParameters").items()) {
    space.parameters.emplace_back(entry.at("Name").identifier(),
                                  entry.at("Values").values({.lists = parameters.scope().lists}));
  }
  for (const auto& size : file.at("KernelSpecification").items_at("ProblemSize"))
    space.problem_size.push_back(size.value());
  if (!parameters.sizes.empty() && parameters.problem_size)
    space.problem_size = *parameters.problem_size;
  if (auto all = parameters.first(largest_replayed_space); all.size() < largest_replayed_space) {
    const auto fitting = kernel->space(&subject.device);
    std::erase_if(all, [&](const Configuration& set) { return fitting->find(set).has_value(); });
    space.beyond_device = std::move(all);
  }
  return space;
}

}  // namespace tuner::app
