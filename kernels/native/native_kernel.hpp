// An OpenCL kernel that comes with the tuner.
#pragma once

#include "kernels/kernel.hpp"
#include "kernels/native/recipe_runner.hpp"

namespace tuner::kernels::native {

// The data of one shape on the device, and the host's verdict on the output.
class Task {
 public:
  virtual ~Task() = default;

  virtual void adapt(const Configuration& /*candidate*/) {}  // host work that depends on it
  [[nodiscard]] virtual std::vector<Arguments> calls() const = 0;

  virtual void reset() = 0;     // poisons the outputs
  virtual void before_run() {}  // restores what a run changes in place
  virtual void collect() = 0;

  // What is wrong with what was collected, if anything.
  [[nodiscard]] virtual std::optional<std::string> fault() = 0;
};

class NativeKernel : public Kernel {
 public:
  explicit NativeKernel(KernelInfo info) : info_(std::move(info)) {}

  [[nodiscard]] virtual Variant variant(const Problem& problem) const = 0;

  // Changes of the problem's arguments, at which a winner is checked.
  [[nodiscard]] virtual std::vector<std::string> awkward_shapes(const Problem& problem) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Task> make_task(const Shape& shape, Precision precision,
                                                        const Backend& backend) const = 0;

  [[nodiscard]] const KernelInfo& info() const override { return info_; }
  [[nodiscard]] bool takes(const Problem& problem) const override;
  [[nodiscard]] Reference establish(const Problem& problem, const Device& device,
                                    Installation found, Runner& runner,
                                    const Limits& limits) const override;
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override;

  // A shape with `host_clock` or a `routine` is timed as a whole call, without events.
  [[nodiscard]] std::unique_ptr<Executor> make_executor(const Problem& problem,
                                                        const Backend& backend) const override;

 private:
  KernelInfo info_;
};

inline constexpr const char* host_clock = "host_clock";

// The build mode of a check after which `run` is to find the program's binary.
inline constexpr const char* keeps_binary = "keeps binary";

// The words that an argument can be, such as trans_a's "N" and "T". None for a number.
std::vector<std::string> choices(const std::string& argument);

using RegisteredNative = Registry<const NativeKernel& (*)()>;

}  // namespace tuner::kernels::native
