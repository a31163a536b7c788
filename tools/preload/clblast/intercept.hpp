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

struct InterceptedCall {
  Kind kind = Kind::routine;
  Call call;
  cl_command_queue* queue = nullptr;
  cl_device_id device = nullptr;  // of those that take no queue
  const char* table = nullptr;    // of an override
  cl_mem* temporary = nullptr;    // the argument in which the program lends Gemm a buffer

  std::size_t* bytes = nullptr;  // where GemmTempBufferSize answers
  std::array<cl_mem, 3> matrices{};
  std::array<cl_mem, 4> vectors{};

  // What a substitute needs besides.
  double alpha = 0;
  double beta = 0;
  cl_event* event = nullptr;

  using Operands = std::array<cl_mem, 7>;
  [[nodiscard]] Operands operands() const {  // null where the routine has none
    return {matrices[0], matrices[1], matrices[2], vectors[0], vectors[1], vectors[2], vectors[3]};
  }
};

int intercept(const InterceptedCall& caught, const Forward& forward);

void note_creation(cl_context context);

// The program is about to retain or release one of these.
void note_retain(const void* queue_or_context);
void note_release(cl_command_queue queue);
void note_release(cl_context context);

}  // namespace tuner::preload
