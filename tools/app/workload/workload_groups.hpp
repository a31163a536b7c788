// Which of a file's calls are tuned together, and which are left alone.
#pragma once

#include <vector>

#include "kernels/clblast/calls/call_group.hpp"
#include "tools/app/workload/workload_file.hpp"

namespace tuner::app {

struct GroupedCalls {
  std::vector<kernels::calls::CallGroup> groups;  // without times; the weightiest calls first
  std::vector<ListedCall> left_alone;
};

GroupedCalls group_calls(const WorkloadFile& file, const Device& device, bool takes_any_device);

double bytes_of(const Shape& shape, Precision precision);

}  // namespace tuner::app
