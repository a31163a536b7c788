// The list of calls that `tune --workload` reads: a trace, or a file that someone wrote.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/core/problem.hpp"

namespace tuner::app {

struct WorkloadCall {
  Shape shape;  // complete, if its routine is one that can be tuned
  Precision precision = Precision::f32;
  double count = 1;
  std::string device;
  std::string library;
  std::string obstacle;  // why it is left alone; empty if it can be tuned
};

struct WorkloadFile {
  std::vector<WorkloadCall> calls;  // rows that would get the same set are one
  bool has_counts = false;
};

// `usual` is the precision of rows that name none. Notes go to standard error. Throws InputError.
WorkloadFile read_workload(const std::filesystem::path& path, Precision usual);

}  // namespace tuner::app
