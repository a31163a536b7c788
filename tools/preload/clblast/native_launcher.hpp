// Carries out a call with a native kernel, which it builds when a call first needs it.
#pragma once

#include <map>
#include <mutex>

#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"
#include "tools/preload/clblast/native_calls.hpp"

namespace tuner::preload {

class NativeLauncher {
 public:
  explicit NativeLauncher(const Library& library) : library_(library) {}

  // False if the output is untouched, and the call is left to the library: for operands that do not
  // fit their buffers, an output that is an input, an out-of-order queue, or a driver's error.
  bool run(const NativeCall& call, const InterceptedCall& caught, cl_device_id device);

  // Releases the programs of this context, or else all.
  void forget(cl_context context);

 private:
  struct Program {
    cl_program handle = nullptr;
    std::map<std::string, cl_kernel> kernels;
  };
  using Place = std::pair<cl_context, cl_device_id>;

  [[nodiscard]] bool can_take(const NativeCall& call, const InterceptedCall& caught) const;
  [[nodiscard]] cl_program build(const Place& place, const std::string& source) const;
  cl_kernel kernel(const Place& place, const NativeProgram& native, const std::string& name);

  const Library& library_;
  std::mutex mutex_;                                          // a kernel has one set of arguments
  std::map<Place, std::map<std::string, Program>> programs_;  // by their definitions
};

}  // namespace tuner::preload
