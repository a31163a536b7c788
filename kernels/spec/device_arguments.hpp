// One set of a user's kernel's arguments on the device, with every buffer between guard zones.
#pragma once

#include "kernels/spec/checks/inputs.hpp"
#include "tuner/backend/guarded_buffer.hpp"
#include "tuner/backend/guarded_image.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {

// What a run has left in the buffers that are compared.
struct RunOutputs {
  struct Buffer {
    Layout layout;
    Comparison comparison;
    std::string content;
    std::string poison;  // empty unless it began poisoned
    bool is_unchanged = false;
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

// Its functions throw DeviceError, and CandidateFailure.
class DeviceArguments {
 public:
  DeviceArguments(const Backend& backend, const KernelSpec& spec, Inputs inputs);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

  // To what depends on the configuration. Where floats are promoted, they take twice the memory.
  void adapt(const Configuration& configuration, bool is_promoted);

  void reset();
  void set_guards(std::size_t argument, std::span<const std::byte> pattern);

  // Buffers that the kernel writes are restored first, and scratch memory is poisoned again.
  Sample execute(const CompiledProgram& program, const std::vector<Dispatch>& dispatches);

  // After reset(). It finds in scratch memory what a run on other inputs has left, as in a program.
  Sample execute_after(const Inputs& other, const CompiledProgram& program,
                       const std::vector<Dispatch>& dispatches);

  // After a run. `restored` has a '1' for each buffer through which one run could affect the next.
  // Without any, all runs are queued at once. A meter would count the refilling of scratch memory,
  // so that starts only once runs have turned out faster on what the last one left there.
  void repeat(const CompiledProgram& program, const std::vector<Dispatch>& dispatches, int count,
              const std::string& restored);

  // Runs once on other inputs of the same sizes, which then stay on the device.
  RunOutputs execute_on(Inputs other, const CompiledProgram& program,
                        const std::vector<Dispatch>& dispatches, const WithDevice& with_device);

  void read_back();

  // The rest go by what has been read back.
  [[nodiscard]] bool has_stray_write() const { return stray_write_.has_value(); }
  void require_no_stray_write() const;
  [[nodiscard]] std::span<const std::byte> poison(std::size_t argument) const;  // see Output
  [[nodiscard]] Output output(std::size_t argument) const;
  [[nodiscard]] std::string_view collected(std::size_t argument) const {
    return slots_[argument].collected;
  }

  [[nodiscard]] bool is_unchanged(std::size_t argument) const;
  [[nodiscard]] std::int64_t scratch_bytes() const;
  [[nodiscard]] std::size_t local_bytes(const Dispatch& dispatch) const;

 private:
  struct Slot {
    [[nodiscard]] bool holds(std::span<const std::byte> content) const {
      return image ? image->holds(content) : buffer->holds(content);
    }

    std::optional<GuardedBuffer> buffer;  // of a vector, or scratch memory
    std::optional<GuardedImage> image;    // in its place
    Buffer pristine;                      // of one that the kernel writes, from its second run on
    std::string collected;                // of one that is compared
    std::byte filling = nan_byte;         // of scratch memory

    // Where the configuration's numbers are of another type than the inputs'.
    std::optional<ElementType> type;
    std::string data;
  };

  void put(std::size_t argument, const HostArgument& host);
  void put_all(const Inputs& inputs);
  void restore(std::size_t argument);
  void refill_scratch() const;
  Sample launch(const CompiledProgram& program, const std::vector<Dispatch>& dispatches) const;
  [[nodiscard]] std::span<const std::byte> data_for(std::size_t argument,
                                                    const HostArgument& host) const;
  [[nodiscard]] std::vector<std::byte> guard_for(std::size_t argument,
                                                 std::span<const std::byte> pattern) const;
  void fetch(std::size_t argument, const HostArgument& before, std::string& content) const;

  const Backend& backend_;
  const KernelSpec& spec_;
  Inputs inputs_;
  std::vector<Slot> slots_;
  std::vector<KernelArgument> values_;  // one for each argument, and then the shared memory
  bool has_run_ = false;
  double fastest_ms_ = 0;             // of this configuration's single runs
  bool must_refill_scratch_ = false;  // whether it skips work unless scratch memory is refilled
  std::optional<std::string> stray_write_;
};

}  // namespace tuner::kernels::spec
