// A trial is one attempt to build, run and check a configuration. However it ends, it is stored
// and it teaches the search.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/core/value.hpp"

namespace tuner {

enum class Status { ok, wrong_result, build_failed, launch_failed, crashed, timed_out, cut_short };

// "wrong result". These names are stored in databases.
std::string_view to_text(Status status);
Status parse_status(std::string_view text);

// A trial that was cut short is right, and too slow to be worth more runs.
constexpr bool is_failure(Status status) {
  return status != Status::ok && status != Status::cut_short;
}

// One run, on two clocks.
struct Sample {
  double device_ms = 0;  // the sum of the events of the call's kernels; 0 if there are none
  double host_ms = 0;    // from the call until the queue is empty
};

struct Measurement {
  Shape shape;
  std::vector<Sample> samples;  // without the warm-up
  NamedValues metrics;          // whatever else the executor measures
};

// The metric for the device memory that a call allocates for itself.
inline constexpr const char* scratch_metric = "scratch_bytes";

// Of a CUDA kernel: a thread's registers and spills, and a block's shared memory.
inline constexpr const char* registers_metric = "registers";
inline constexpr const char* spills_metric = "spill_bytes";
inline constexpr const char* shared_metric = "shared_bytes";

// Of a metered run, in joules. The error is half the width of a 95% confidence interval.
inline constexpr const char* energy_metric = "energy";
inline constexpr const char* energy_error_metric = "energy_error";

// How far a right output was from the reference.
struct ObservedError {
  Shape shape;
  double largest = 0;
};

struct Trial {
  Configuration configuration;
  Status status = Status::ok;
  std::string cause;
  double build_s = 0;   // compiling, without the time spent suspended
  double device_s = 0;  // holding the device
  double check_s = 0;   // reading back and judging the output
  std::vector<Measurement> measurements;
  std::vector<ObservedError> errors;         // where the executor tells; not stored
  std::vector<std::string> checks_left_out;  // of a verification: a sentence for each; not stored
  std::string log;  // of a failure: all that the compiler and the driver wrote
};

}  // namespace tuner
