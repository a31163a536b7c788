// Times one parameter over a range of values, with the others held still.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tuner/job/runner.hpp"
#include "tuner/job/trial_store.hpp"

namespace tuner {

struct SweepRange {
  std::string parameter;
  std::int64_t from = 0;
  std::int64_t to = 0;  // included, if a step lands on it
  std::int64_t step = 1;
};

// Reads "NAME=FROM:TO:STEP", where the step is optional. Throws InputError.
SweepRange parse_sweep_range(const std::string& text);

// Gives the failed trial of a configuration that must not be run.
using Refusal = std::function<std::optional<Trial>(const Configuration&)>;

// Tries each configuration as `base` describes, and records the trials as they end. Returns them in
// the same order.
std::vector<Trial> try_each(Runner& runner, TrialStore& record, const Request& base,
                            const std::vector<Configuration>& configurations,
                            const Refusal& refuse);

// One trial per value, in the range's order. A value that fails is recorded and the sweep goes on.
std::vector<Trial> sweep(Runner& runner, TrialStore& record, const Request& base,
                         const SweepRange& range, const Refusal& refuse);

}  // namespace tuner
