// For the programs that look at results from outside, and so share no code with the tuner.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <random>

namespace bench {

using Parameters = std::unordered_map<std::string, std::size_t>;

inline void require(clblast::StatusCode status) {
  if (status == clblast::StatusCode::kSuccess) return;
  throw std::runtime_error("CLBlast returned " + std::to_string(static_cast<int>(status)));
}

// Numbered as by `tuner devices`.
inline cl::Device find_device(std::size_t index) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const auto& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  std::ranges::stable_partition(all, [](const cl::Device& device) {
    return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
  });
  return all.at(index);
}

inline std::vector<float> random_matrix(std::size_t elements) {
  static std::mt19937 random(1);  // NOLINT(cert-*): repeatable on purpose
  std::vector<float> values(elements);
  std::ranges::generate(values, [] { return std::uniform_real_distribution(-1.0F, 1.0F)(random); });
  return values;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace bench
