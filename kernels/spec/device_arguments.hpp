// One set of a user's kernel's arguments on the device, with every buffer between guard zones.
#pragma once

#include "kernels/spec/inputs.hpp"
#include "tuner/backend/opencl/fenced_buffer.hpp"
#include "tuner/backend/opencl/program.hpp"

namespace tuner::kernels::spec {

// What a run has left in the buffers that are compared.
struct RunOutputs {
  struct Buffer {
    Layout layout;
    Comparison comparison;
    std::string content;
    std::string poison;  // empty unless it began poisoned
  };

  [[nodiscard]] std::span<const std::byte> poison(std::size_t argument) const {
    return bytes_of(buffers.at(argument).poison);
  }
  [[nodiscard]] Output output(std::size_t argument) const {
    const auto& buffer = buffers.at(argument);
    return {buffer.layout, buffer.comparison, bytes_of(buffer.content), poison(argument)};
  }

  std::map<std::size_t, Buffer> buffers;
};

// Its functions throw opencl::Error, and CandidateFailure.
class DeviceArguments {
 public:
  DeviceArguments(const opencl::Queue& queue, const Specification& specification, Inputs inputs);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

  // Of local and scratch memory. Where floats are promoted, they take twice as much.
  void size_memory(const Configuration& configuration, bool is_promoted);

  void reset();

  // Buffers that the kernel writes are restored first.
  Sample execute(opencl::Program& program, const std::vector<Dispatch>& dispatches);

  // Runs once on other inputs of the same sizes, which then stay on the device.
  RunOutputs execute_on(Inputs other, opencl::Program& program,
                        const std::vector<Dispatch>& dispatches);

  void read_back();

  // The rest go by what has been read back.
  void require_bounds() const;
  [[nodiscard]] std::span<const std::byte> poison(std::size_t argument) const;  // see Output
  [[nodiscard]] Output output(std::size_t argument) const;

  [[nodiscard]] bool is_unchanged(std::size_t argument) const;
  [[nodiscard]] std::int64_t scratch_bytes() const;

 private:
  struct Slot {
    std::optional<opencl::FencedBuffer> buffer;  // of a vector, or scratch memory
    opencl::Buffer pristine;  // of one that the kernel writes, from its second run on
    std::string collected;    // of one that is compared
    std::size_t local_bytes = 0;
  };

  Sample launch(opencl::Program& program, const std::vector<Dispatch>& dispatches) const;
  void bind(cl_kernel kernel, const Dispatch& dispatch) const;

  const opencl::Queue& queue_;
  const Specification& specification_;
  Inputs inputs_;
  std::vector<Slot> slots_;
  bool has_run_ = false;
  std::optional<std::string> stray_write_;
  std::size_t shared_bytes_ = 0;
};

}  // namespace tuner::kernels::spec
