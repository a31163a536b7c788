// One open device, in terms that no vendor's API shows through. It loads a driver, so it exists
// only in workers.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "tuner/backend/image.hpp"
#include "tuner/core/device.hpp"
#include "tuner/core/trial.hpp"
#include "tuner/job/executor.hpp"

namespace tuner {

// The driver has refused a call.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Blames the candidate for what the driver refuses.
template <typename Action>
auto on_device(const Action& action) {
  try {
    return action();
  } catch (const DeviceError& error) {
    throw CandidateFailure(Status::launch_failed, error.what());
  }
}

// Only the back end that made these knows what they point to. The last copy frees it.
struct Buffer {
  std::shared_ptr<void> handle;
};
struct CompiledProgram {
  std::shared_ptr<void> handle;
};

struct CompileOptions {
  std::string flags;
  bool keeps_argument_types = false;  // without it, Backend::declaration may not know them

  // What will be asked of the program, as the source names it: "scale<float, 4>". A compiler of C++
  // must be told beforehand.
  std::vector<std::string> kernels;
  std::vector<std::string> symbols;
};

// Of a compiler's log: a line for each, or else its first line.
std::string errors_in(const std::string& log);

// In CUDA it is the launch's dynamic shared memory, and no parameter of the kernel.
struct LocalMemory {
  std::size_t bytes = 0;
};

struct KernelArgument {
  std::string name;  // for messages
  std::variant<std::string, Buffer, LocalMemory, Image, Sampler>
      value;  // a string holds a scalar's bytes
};

template <typename Number>
std::string scalar_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// An argument as the kernel's source declares it.
struct ArgumentType {
  enum class Kind { unknown, scalar, buffer, local_memory, image, sampler };

  Kind kind = Kind::unknown;
  std::string name;  // "float4*"
  bool is_written_image = false;
  std::size_t bytes = 0;  // of the argument itself; 0 unless the compiler has resolved its type
};

// What a kernel's source declares.
struct KernelDeclaration {
  std::vector<ArgumentType> arguments;
  std::size_t local_bytes = 0;  // besides those of its arguments
  std::size_t most_items = 0;   // of a work-group; 0 if only the device limits them
  NamedValues metrics;          // what the compiler reports, such as its registers
};

struct Grid {
  unsigned dimensions = 1;
  std::array<std::size_t, 3> global{};  // in work-items
  std::array<std::size_t, 3> local{};   // zeros leave the choice to the driver
};

struct KernelLaunch {
  std::string kernel_name;
  Grid grid;
  std::vector<KernelArgument> arguments;
};

enum class Events { timed, none };  // the device's clock costs the host some microseconds

// Larger than the last cache of any GPU so far, and than that of this machine's processor.
inline constexpr std::size_t gpu_flush_bytes = std::size_t{256} << 20U;
std::size_t cpu_flush_bytes();

// Every function returns when the device has finished, and throws DeviceError. A source that does
// not compile, or that lacks the named kernel, is a CandidateFailure instead.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Device& device() const = 0;
  [[nodiscard]] virtual std::string compiler() const { return {}; }  // unless it is the driver's

  [[nodiscard]] virtual CompiledProgram compile(const std::string& source,
                                                const CompileOptions& options) const = 0;
  [[nodiscard]] virtual KernelDeclaration declaration(const CompiledProgram& program,
                                                      const std::string& kernel_name) const = 0;

  // Puts it where `run` finds it. It was compiled without options.
  virtual void keep_binary(const CompiledProgram& program) const = 0;

  [[nodiscard]] virtual Buffer allocate(std::size_t bytes) const = 0;
  [[nodiscard]] virtual Buffer slice(const Buffer& whole, std::size_t offset,
                                     std::size_t bytes) const = 0;  // shares the memory
  virtual void write(const Buffer& to, std::size_t offset,
                     std::span<const std::byte> data) const = 0;
  virtual void read(const Buffer& from, std::size_t offset, std::span<std::byte> data) const = 0;
  virtual void copy(const Buffer& from, const Buffer& to, std::size_t bytes) const = 0;

  // The pixels go row by row. `memory` is null, or the host's memory in which the image is to lie.
  [[nodiscard]] virtual Image make_image(const ImageFormat& format, std::byte* memory) const = 0;
  virtual void write(const Image& to, std::span<const std::byte> pixels) const = 0;
  virtual void read(const Image& from, std::span<std::byte> pixels) const = 0;

  // The offset and the size are multiples of fill_unit.
  static constexpr std::size_t fill_unit = 16;
  virtual void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
                    std::byte value) const = 0;

  // Copies to the start of one of CompileOptions::symbols.
  virtual void set_symbol(const CompiledProgram& program, const std::string& name,
                          const Buffer& from, std::size_t bytes) const = 0;

  // Times the launches as one: from the start of the first to the end of the last, gaps included.
  virtual Sample launch(const CompiledProgram& program, std::span<const KernelLaunch> launches,
                        Events events) const = 0;

  // Throws if the device no longer does even the simplest work.
  virtual void probe() const = 0;

  // Pushes all data out of the device's caches.
  virtual void flush_cache() const = 0;

  // Whoever starts a timed run calls before_run() as the last thing.
  void set_cold_cache(bool is_cold) { has_cold_cache_ = is_cold; }
  void before_run() const {
    if (has_cold_cache_) flush_cache();
  }

 private:
  bool has_cold_cache_ = false;
};

}  // namespace tuner
