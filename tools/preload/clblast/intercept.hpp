// What happens around a call that one of the wrappers has caught.
#pragma once

#include <CL/cl.h>

#include "tools/preload/call.hpp"

namespace tuner::preload {

// The call of the hidden function, with the wrapper's arguments. It returns the library's status.
class Forward {
 public:
  template <typename Action>
  Forward(const void* hidden, const Action& action)
      : hidden(hidden), action_(&action), invoke_([](const void* held) {
          return static_cast<int>((*static_cast<const Action*>(held))());
        }) {}

  int operator()() const { return invoke_(action_); }

  const void* hidden;

 private:
  const void* action_;
  int (*invoke_)(const void*);
};

enum class Kind {
  routine,
  question,  // about the parameters: it is answered as a routine would be run, and not counted
  override,
  clearance,  // of the library's caches, with which a program lets go of its contexts
};

struct Caught {
  Kind kind = Kind::routine;
  Call call;
  cl_command_queue* queue = nullptr;
  cl_device_id device = nullptr;  // of those that take no queue
  const char* table = nullptr;    // of an override
  cl_mem* temporary = nullptr;    // the argument in which the program lends Gemm a buffer

  std::size_t* bytes = nullptr;  // where GemmTempBufferSize answers
  std::array<cl_mem, 3> matrices{};
  std::array<cl_mem, 4> vectors{};

  // What a substitute or a recording needs besides.
  double alpha = 0;
  double beta = 0;
  cl_event* event = nullptr;
};

int intercept(const Caught& caught, const Forward& forward);

// The program is about to retain or release one of these.
void note_retain(const void* queue_or_context);
void note_release(cl_command_queue queue);
void note_release(cl_context context);

}  // namespace tuner::preload
