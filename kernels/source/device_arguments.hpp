// One set of a user's kernel's arguments on the device, with every buffer between guard zones.
#pragma once

#include "kernels/source/inputs.hpp"
#include "tuner/opencl/guarded_buffer.hpp"
#include "tuner/opencl/program.hpp"

namespace tuner::kernels::source {

// Its functions throw opencl::Error, and CandidateFailure.
class DeviceArguments {
 public:
  DeviceArguments(const opencl::Queue& queue, const Specification& specification,
                  const Inputs& inputs);

  // Of local and scratch memory. Where floats are promoted, they take twice as much.
  void size_memory(const Configuration& configuration, bool is_promoted);

  void reset() const;

  // Buffers that the kernel writes are restored first.
  Sample execute(opencl::Program& program, const std::vector<Dispatch>& dispatches) const;

  void read_back();

  // The rest go by what has been read back.
  void require_bounds() const;
  [[nodiscard]] std::span<const std::byte> collected(std::size_t argument) const;
  [[nodiscard]] std::span<const std::byte> poison(std::size_t argument) const;  // see Output
  [[nodiscard]] Output output(std::size_t argument) const;

  [[nodiscard]] bool is_unchanged(std::size_t argument) const;
  [[nodiscard]] std::int64_t scratch_bytes() const;

 private:
  struct Slot {
    Layout layout;
    bool is_poisoned = false;
    std::string scalar;
    std::optional<opencl::GuardedBuffer> buffer;
    opencl::Buffer pristine;  // of one that the kernel writes
    std::optional<opencl::FencedBuffer> scratch;
    std::size_t local_bytes = 0;
  };

  void bind(cl_kernel kernel, const Dispatch& dispatch) const;

  const opencl::Queue& queue_;
  const Specification& specification_;
  std::vector<Slot> slots_;
  std::size_t shared_bytes_ = 0;
};

}  // namespace tuner::kernels::source
