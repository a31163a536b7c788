// The functions behind the layer, and their queries.
#pragma once

// The layer passes on calls of every version.
#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <span>
#include <stdexcept>
#include <string>

#include "tools/preload/launch_shape.hpp"

namespace tuner::layer {

inline cl_icd_dispatch next{};

// All of these throw if the driver refuses.
inline void require(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("the driver gave the error " + std::to_string(status));
}

template <typename Result>
Result query(auto function, auto... what) {
  Result result{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-*): it may be a handle
  require(function(what..., sizeof result, &result, nullptr));
  return result;
}

std::string query_text(auto function, auto... what) {
  std::size_t size = 0;
  require(function(what..., 0, nullptr, &size));
  std::string text(size, '\0');
  if (size > 0) require(function(what..., size, text.data(), nullptr));
  return text.substr(0, text.find('\0'));
}

inline cl_device_id device_of(cl_command_queue queue) {
  return query<cl_device_id>(next.clGetCommandQueueInfo, queue,
                             cl_command_queue_info{CL_QUEUE_DEVICE});
}

// Negative for a command that has failed.
inline cl_int status_of(cl_event event) {
  cl_int status = -1;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

inline std::string device_text(cl_device_id device, cl_device_info what) {
  return trimmed(query_text(next.clGetDeviceInfo, device, what));
}

// The arguments of clEnqueueNDRangeKernel.
struct Launch {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t* offset;
  const std::size_t* global;
  const std::size_t* local;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  cl_int enqueue() const {
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                       wait_list, event);
  }

  [[nodiscard]] bool is_well_formed() const {
    return dimensions >= 1 && dimensions <= 3 && global != nullptr &&
           (wait_count == 0) == (wait_list == nullptr);
  }

  [[nodiscard]] preload::LaunchShape shape() const {
    preload::LaunchShape made{dimensions};
    for (std::size_t i = 0; i < dimensions; ++i) {
      made.global[i] = global[i];
      made.offset[i] = offset != nullptr ? offset[i] : 0;
      made.local[i] = local != nullptr ? local[i] : 0;
    }
    return made;
  }
};

}  // namespace tuner::layer
