// Carries out a Gemm call with the project's own kernel, under `run --gemm`.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"

namespace tuner::preload {

class Substitutes {
 public:
  Substitutes(const Library& library, std::string source)
      : library_(library), source_(std::move(source)) {}

  // False if C is untouched, and the call is left to the library: for operands that do not fit
  // their buffers, an out-of-order queue, or an error of the driver's.
  bool run(const Substitute& substitute, const Caught& caught, cl_device_id device);

  // Releases the programs of this context, or else all.
  void forget(cl_context context);

 private:
  struct Program {
    cl_program handle = nullptr;
    std::map<std::string, cl_kernel> kernels;
  };

  cl_kernel kernel(cl_context context, cl_device_id device, const std::string& definitions,
                   const std::string& name);

  const Library& library_;
  std::string source_;
  std::mutex mutex_;  // a kernel has one set of arguments
  std::map<std::tuple<cl_context, cl_device_id, std::string_view>, Program> programs_;
};

}  // namespace tuner::preload
