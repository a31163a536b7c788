// The library makes and releases a kernel object for each launch. Keeping them saves a microsecond
// or two each, which on a GPU is a fair part of a small call.
#pragma once

#include <list>
#include <string>

#include "tools/preload/clblast/library.hpp"

namespace tuner::preload {

// While one exists, the library gets kernel objects on this thread that earlier calls have made.
class KeptKernels {
 public:
  // A kernel keeps its program alive, so no other program can come to have that address.
  struct Kernel {
    cl_program program;
    std::string name;
    cl_kernel handle;
    cl_context context;
  };

  // Until then, it has no effect. Throws std::runtime_error.
  static void prepare(const Library& library);

  // Those of this context, or else all.
  static void release_idle(cl_context context = nullptr);

  explicit KeptKernels(cl_context context);
  KeptKernels(const KeptKernels&) = delete;
  KeptKernels& operator=(const KeptKernels&) = delete;
  ~KeptKernels();

 private:
  std::list<Kernel> kernels_;
};

}  // namespace tuner::preload
