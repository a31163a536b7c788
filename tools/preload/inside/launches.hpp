// Takes from each of the library's launches what the driver need not do again. On a GPU that is a
// fair part of a small call.
#pragma once

#include <list>
#include <string>

#include "tools/preload/inside/library.hpp"

namespace tuner::preload {

// While one exists, the library gets kernel objects on this thread that earlier calls have made,
// and its launches on an in-order queue wait for no events.
class QuickLaunches {
 public:
  // A kernel keeps its program alive, so no other program can come to have that address.
  struct Kernel {
    cl_program program;
    std::string name;
    cl_kernel handle;
  };

  // Until then, it has no effect. Throws std::runtime_error.
  static void prepare(const Library& library);

  QuickLaunches();
  QuickLaunches(const QuickLaunches&) = delete;
  QuickLaunches& operator=(const QuickLaunches&) = delete;
  ~QuickLaunches();

 private:
  std::list<Kernel> kernels_;
};

}  // namespace tuner::preload
