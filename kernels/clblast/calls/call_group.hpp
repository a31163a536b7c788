// One family's calls of a workload, in one precision, with the times of the library's own path.
#pragma once

#include <vector>

#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/routines/call.hpp"
#include "tuner/core/device.hpp"
#include "tuner/job/search.hpp"

namespace tuner::kernels::calls {

using clblast::Path;
using Indices = std::vector<std::size_t>;

struct WeightedCall {
  Shape shape;
  double count = 1;
  double own_ms = 0;
  double weight = 0;  // of one millisecond
};

struct CallGroup {
  Problem problem;
  Device device;
  Configuration own;
  std::vector<WeightedCall> calls;
  // Without counts nothing says which call matters more, so each counts by its speed-up, and a
  // set's compile is taken to pay.
  bool has_counts = false;
  Limits limits;
  double own_build_s = 0;  // of the unchanged source
  double own_pass_s = 0;   // over all calls

  [[nodiscard]] const Family& family() const { return family_of(problem); }
  [[nodiscard]] Indices all() const;

  // Whether the set's path is not open to the call, or pads it so much that timing it would only
  // waste time and memory.
  [[nodiscard]] bool is_hopeless(const Configuration& set, std::size_t call) const;

  // For one turn of a set on these calls, as `run` would make them.
  [[nodiscard]] Request request(const Configuration& set, const Indices& which) const;
  [[nodiscard]] Request own_request(const Indices& which) const;
};

// Times the library's own path. It takes the calls in their order for as long as one pass over them
// stays a small part of the budget, and returns the others. Throws JobError.
std::vector<WeightedCall> time_own_path(JobContext bench, CallGroup& group, double budget_s);

}  // namespace tuner::kernels::calls
