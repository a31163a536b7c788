#include "tuner/backend/opencl/program.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>

#include "tuner/backend/opencl/cache_bypass.hpp"
#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::opencl {
namespace {

std::string first_error(cl_program program, cl_device_id device) {
  std::size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (lower_case(line).find("error") != std::string::npos) return trimmed(line);
  }
  return trimmed(log.substr(0, log.find('\n')));
}

}  // namespace

Program::Program(const Queue& queue, const std::string& source, const std::string& options) {
  cl_int status = CL_SUCCESS;
  const auto whole = source + CacheBypass::suffix();
  const char* text = whole.c_str();
  program_.reset(clCreateProgramWithSource(queue.context(), 1, &text, nullptr, &status));
  require(status, "clCreateProgramWithSource");
  auto* const device = queue.device();
  status = clBuildProgram(program_.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  const auto error = first_error(program_.get(), device);
  throw CandidateFailure(Status::build_failed, error.empty() ? status_text(status) : error);
}

cl_kernel Program::kernel(const std::string& name) {
  auto& kernel = kernels_[name];
  cl_int status = CL_SUCCESS;
  if (!kernel) kernel.reset(clCreateKernel(program_.get(), name.c_str(), &status));
  if (status == CL_SUCCESS) return kernel.get();
  throw CandidateFailure(Status::build_failed, status == CL_INVALID_KERNEL_NAME
                                                   ? "the source has no kernel named " + name
                                                   : status_text(status));
}

std::vector<Declaration> declarations(cl_kernel kernel) {
  cl_uint count = 0;
  require(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr),
          "clGetKernelInfo");
  std::vector<Declaration> all(count);
  for (cl_uint i = 0; i < count; ++i) {
    std::array<char, 256> type{};
    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof all[i].space,
                       &all[i].space, nullptr);
    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, type.size() - 1, type.data(), nullptr);
    all[i].type = type.data();
  }
  return all;
}

void TimedLaunches::enqueue(cl_kernel kernel, std::span<const std::size_t> global,
                            const std::size_t* local) {
  cl_event handle = nullptr;
  require(clEnqueueNDRangeKernel(queue_.handle(), kernel, static_cast<cl_uint>(global.size()),
                                 nullptr, global.data(), local, 0, nullptr,
                                 events_ == Events::timed ? &handle : nullptr),
          "clEnqueueNDRangeKernel");
  (first_ ? last_ : first_).reset(handle);
}

Sample TimedLaunches::finish() {
  queue_.finish();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began_;
  if (!first_) return {.host_ms = took.count()};
  const auto& last = last_ ? last_ : first_;
  cl_int status = CL_COMPLETE;
  clGetEventInfo(last.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  require(std::min(status, CL_COMPLETE), "the kernel");
  return {.device_ms = std::max(0.0, duration_ms(first_, last)), .host_ms = took.count()};
}

}  // namespace tuner::opencl
