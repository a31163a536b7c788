// The launches that the library made for one call, to be made again for other buffers.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tools/preload/clblast/intercept.hpp"
#include "tools/preload/clblast/library.hpp"

namespace tuner::preload {

// For one thread at a time, as a kernel has one set of arguments.
class Recording {
 public:
  // False if a buffer is smaller than one that the library has accepted in its place, or if the
  // driver refuses a step. The result is then untouched, since only the last kernel writes it.
  [[nodiscard]] bool play(const Library& library, const InterceptedCall& caught) const;

 private:
  friend class Recorder;

  struct Argument {
    cl_uint index = 0;
    std::vector<std::byte> value;
    std::optional<std::size_t> buffer;  // in its place: the operands, and then the scratch buffers
  };
  struct Launch {
    std::unique_ptr<std::remove_pointer_t<cl_kernel>, decltype(&clReleaseKernel)> kernel;
    std::vector<Argument> arguments;
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
  };

  cl_context context_ = nullptr;
  std::vector<std::size_t> operand_bytes_;
  std::vector<std::size_t> scratch_bytes_;
  std::vector<Launch> launches_;
};

// While one exists, it listens to what the library asks of the driver on this thread.
class Recorder {
 public:
  // Diverts the calls that a Recorder listens to. Throws std::runtime_error.
  static void prepare(const Library& library);

  // The library has made this buffer.
  static void note_buffer(cl_mem buffer, cl_mem_flags flags, std::size_t bytes);

  // It needs KeptKernels, which knows each kernel's program.
  Recorder(const Library& library, const InterceptedCall& caught, cl_context context);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // Empty if the call did anything that a recording cannot hold.
  std::optional<Recording> finish();

 private:
  template <typename Function>
  struct OtherCommand;

  static cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value);
  static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                        const std::size_t* offset, const std::size_t* global,
                        const std::size_t* local, cl_uint waits, const cl_event* wait_list,
                        cl_event* event);
  void note_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value);
  void note_launch(cl_kernel kernel, cl_uint dimensions, const std::size_t* global,
                   const std::size_t* local);

  std::array<double, 2> scalars_;
  std::vector<cl_mem> buffers_;
  cl_kernel next_kernel_ = nullptr;
  std::vector<Recording::Argument> arguments_;  // of that one
  Recording recording_;
  bool is_spoilt_ = false;
};

}  // namespace tuner::preload
