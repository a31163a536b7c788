// Carries out a Gemm call with the project's own kernel, under `run --gemm`.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/inside/intercept.hpp"
#include "tools/preload/inside/library.hpp"

namespace tuner::preload {

class Substitutes {
 public:
  Substitutes(const Library& library, const std::string& source)
      : library_(library), source_(source) {}

  // False if C is untouched, and the call is left to the library: for operands that do not fit
  // their buffers, an out-of-order queue, or an error of the driver's.
  bool run(const Substitute& substitute, const Caught& caught, cl_device_id device);

 private:
  cl_kernel kernel(cl_context context, cl_device_id device, const std::string& definitions,
                   const std::string& name);

  const Library& library_;
  const std::string& source_;
  std::mutex mutex_;  // a kernel has one set of arguments
  std::map<std::tuple<cl_context, cl_device_id, std::string_view>, cl_program> programs_;
  std::map<std::pair<cl_program, std::string>, cl_kernel> kernels_;
};

}  // namespace tuner::preload
