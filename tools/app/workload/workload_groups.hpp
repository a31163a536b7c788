// Which of a file's calls are tuned together, and which are left alone.
#pragma once

#include <vector>

#include "kernels/clblast/calls/family_plan.hpp"
#include "tools/app/workload/workload_file.hpp"

namespace tuner::app {

struct GroupedCalls {
  std::vector<kernels::calls::FamilyCalls> groups;  // the weightiest calls first
  std::vector<WorkloadCall> left_alone;
};

GroupedCalls group_calls(const WorkloadFile& file, const Device& device, bool takes_any_device);

}  // namespace tuner::app
