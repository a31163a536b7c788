// Looks at a search space, without naming a winner.
#pragma once

#include "tools/app/device_choice.hpp"
#include "tools/app/problem_choice.hpp"
#include "tuner/measure/sweep.hpp"
#include "tuner/search/replay.hpp"
#include "tuner/space/constrained_space.hpp"

namespace tuner::app {

struct SweepRequest {
  Problem problem;
  DeviceChoice device;
  SweepRange range;
  Configuration others;  // the current parameters complete them
};

struct SweepResult {
  std::string parameter;  // as the kernel spells it
  std::vector<Trial> trials;
};

// Times one parameter over a range, and stores the trials.
SweepResult sweep(const Context& context, const SweepRequest& request);

struct SpaceDescription {
  Problem problem;
  std::string name;
  std::optional<Device> device;  // whose limits it keeps
  std::unique_ptr<ConstrainedSpace> space;
};

// `name` is wide (the default), stock, or a file. A T1 file may be of any language.
SpaceDescription describe_space(const Context& context, const ProblemChoice& problem,
                                const Text& name, const DeviceChoice& device);

// Runs a strategy with these many seeds, on all cores.
std::vector<ReplayRun> replay_seeds(const Replay& replay, const StrategyEntry& strategy,
                                    std::size_t evaluations, std::uint64_t first_seed,
                                    std::size_t seeds);

}  // namespace tuner::app
