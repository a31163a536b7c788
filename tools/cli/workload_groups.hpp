// Which of a file's calls are tuned together, and which are left alone.
#pragma once

#include <vector>

#include "kernels/calls/field.hpp"
#include "tools/cli/workload_file.hpp"

namespace tuner::cli {

struct Groups {
  std::vector<kernels::calls::Field> fields;  // without times; the weightiest calls first
  std::vector<ListedCall> left_alone;
};

Groups group_calls(const WorkloadFile& file, const Device& device, bool takes_any_device);

double bytes_of(const Shape& shape, Precision precision);

}  // namespace tuner::cli
