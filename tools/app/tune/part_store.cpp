#include "tools/app/tune/part_store.hpp"

#include <algorithm>

#include "kernels/clblast/calls/checks.hpp"
#include "kernels/clblast/executor.hpp"

namespace tuner::app {

PartStore::PartStore(TrialStore& of_kernel, std::string kernel, const Job& job, const Part& part)
    : of_kernel_(of_kernel), kernel_(std::move(kernel)), part_(part), base_(job.set_of(part, {})) {}

Configuration PartStore::whole_set(const Configuration& values) const {
  auto set = base_;
  for (const auto& [name, value] : values) set[part_.prefix + name] = value;
  return set;
}

std::optional<Configuration> PartStore::earlier_winner() {
  const auto values = of_kernel_.earlier_winner();
  return values ? std::optional(whole_set(*values)) : std::nullopt;
}

void PartStore::note_launch(const Configuration& set) {
  of_kernel_.note_launch(values_in(set, part_));
}

void PartStore::add_trial(Purpose purpose, const Trial& trial, double at_s) {
  of_kernel_.add_trial(purpose, narrowed(trial, kernel_, part_.prefix), at_s);
}

std::vector<Trial> PartStore::widened(std::vector<Trial> trials) const {
  for (auto& trial : trials) {
    trial.configuration = whole_set(trial.configuration);
    for (auto& each : trial.measurements)
      each.shape = kernels::calls::shape_in_family(kernel_, each.shape);
  }
  return trials;
}

Trial narrowed(Trial trial, const std::string& kernel, const std::string& prefix) {
  trial.configuration = values_in(trial.configuration, {.prefix = prefix});
  std::erase_if(trial.measurements, [&](const Measurement& each) {
    return value_or<std::string>(each.shape, kernels::clblast::kernel_key, kernel) != kernel;
  });
  for (auto& each : trial.measurements) each.shape.erase(kernels::clblast::kernel_key);
  return trial;
}

}  // namespace tuner::app
