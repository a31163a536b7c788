// The most arithmetic and the most traffic with its memory that a device can do in a second.
#pragma once

#include "tuner/backend/backend.hpp"
#include "tuner/job/runner.hpp"

namespace tuner::kernels::peaks {

inline constexpr const char* problem_name = "peaks";

// The keys of Device::peaks. A complex precision has the arithmetic of its parts, and an unstated
// one that of single precision.
inline constexpr const char* bandwidth = "gb_per_s";
std::string arithmetic(Precision precision);  // "gflops_32"

// Those of the two that the device lacks and that can be measured.
std::map<std::string, double> measure(Runner& runner, Precision precision, const Device& device);

std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend);

}  // namespace tuner::kernels::peaks
