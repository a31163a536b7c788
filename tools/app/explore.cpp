#include "tools/app/explore.hpp"

#include <atomic>
#include <future>
#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "kernels/spec/t1/reader.hpp"
#include "tools/app/session.hpp"
#include "tuner/core/files.hpp"

namespace tuner::app {
namespace {

// Of any language, and without opening the files that it names.
SpaceDescription space_of_file(const std::string& path, const std::vector<Shape>& sizes,
                               const std::optional<Device>& device) {
  const Entry file(read_file(path), path);
  const auto parameters =
      kernels::spec::read_parameters(file, kernels::spec::read_sizes(file, sizes).front());
  const auto kernel = file.find("KernelSpecification");
  const auto name = kernel ? kernel->find("KernelName") : std::nullopt;
  std::vector<Expression> limits;
  if (device && kernel) {
    const auto launch = kernels::spec::read_launch_rule(*kernel, parameters.scope(),
                                                        kernels::spec::language_in(*kernel));
    limits.push_back(launch.group_limit(device->max_work_group_size, parameters.scope()));
  }
  return {
      {name ? name->text() : path, Precision::unstated}, path, device, parameters.space(limits)};
}

}  // namespace

SweepResult sweep(const Context& context, const SweepRequest& request) {
  const auto& problem = request.problem;
  auto range = request.range;
  range.parameter =
      kernels::spell_parameters(problem, {{range.parameter, range.from}}).begin()->first;
  const auto others = kernels::spell_parameters(problem, request.others);
  const auto device = request.device.resolve(context, kernels::language_of(problem));
  Session session(context, {device, problem});
  db::Database database(context.database, db::Access::write);
  db::RunRecord record(database, {.command = "sweep", .subject = session.subject()});

  context.observer->stage("sweeping " + range.parameter);
  Request trial{.problem = problem, .configuration = session.installation().current};
  trial.limits = limits_after(run_all(session.pool(), {trial}).front(), std::nullopt);
  trial.configuration = overlay(trial.configuration, others);
  const auto refusal = [&](const Configuration& set) {
    return kernels::refusal(problem, device, set);
  };
  return {range.parameter, tuner::sweep(session.pool(), record, trial, range, refusal)};
}

SpaceDescription describe_space(const Context& context, const ProblemChoice& problem,
                                const Text& name, const DeviceChoice& device) {
  const auto chosen = device.is_given() ? std::optional(device.resolve(context)) : std::nullopt;
  if (problem.names_a_file()) {
    if (name) throw InputError("--space is for CLBlast's kernels; a T1 file holds its own space");
    return space_of_file(*problem.kernel, problem.named_sizes, chosen);
  }
  SpaceDescription found{problem.problem(), name.value_or("wide"), chosen};
  // The spaces of the native kernels differ between processors and GPUs.
  if (!chosen && !kernels::is_for_clblast(found.problem)) found.device = device.resolve(context);

  // What a file leaves out has its current value, which only a device can tell.
  Configuration current;
  if (!kernels::is_built_in_space(found.name))
    current = Session(context, {chosen ? *chosen : device.resolve(context), found.problem, 1})
                  .installation()
                  .current;
  found.space = kernels::load_space(found.problem, found.name,
                                    found.device ? &*found.device : nullptr, current);
  return found;
}

std::vector<ReplayRun> replay_seeds(const Replay& replay, const StrategyEntry& strategy,
                                    std::size_t evaluations, std::uint64_t first_seed,
                                    std::size_t seeds) {
  std::vector<ReplayRun> runs(seeds);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (auto i = next++; i < runs.size(); i = next++) {
      runs[i] = replay.run(strategy, evaluations, first_seed + i);
    }
  };
  std::vector<std::future<void>> threads(static_cast<std::size_t>(available_resources().cores));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  return runs;
}

}  // namespace tuner::app
