// Carries out a recipe's calls in a worker.
#pragma once

#include <array>
#include <memory>

#include "kernels/native/recipe.hpp"
#include "tuner/backend/opencl/fenced_buffer.hpp"
#include "tuner/backend/opencl/program.hpp"

namespace tuner::kernels::native {

using Arguments = std::map<std::string, std::variant<cl_mem, std::int64_t, double>>;

// All functions throw CandidateFailure.
class Launcher {
 public:
  // Builds the program. The calls follow each other, after a setup with the first one's arguments.
  Launcher(const opencl::Queue& queue, const Variant& variant, Recipe recipe,
           const std::vector<Arguments>& calls);

  // False if the recipe's requirement rules the calls out. It then launches nothing.
  [[nodiscard]] bool applies() const { return !calls_.empty(); }
  [[nodiscard]] bool has_state() const { return !recipe_.setup->steps().empty(); }
  [[nodiscard]] std::int64_t scratch_bytes() const;

  // A CPU driver generates each kernel's code at its first launch.
  void launch_each_kernel_once();

  // Poisons the scratch memory, and runs the setup.
  void reset();
  Sample run(opencl::Events events);

  // Throws if a kernel wrote outside the scratch memory.
  void require_intact() const;

 private:
  struct Bytes {
    std::array<std::byte, 8> content{};
    std::size_t size = 0;  // 0 for the launcher's own buffers
  };

  struct Call {
    std::vector<Bytes> slots;
    std::vector<spec::Dispatch> dispatches;
  };

  [[nodiscard]] std::vector<Bytes> slots_of(const Arguments& arguments) const;
  Sample launch(const Call& call, opencl::Events events);

  const opencl::Queue& queue_;
  Recipe recipe_;
  std::vector<std::uint32_t> table_;
  std::shared_ptr<opencl::Program> program_;
  Call setup_;
  std::vector<Call> calls_;
  std::map<std::size_t, std::size_t> own_bytes_;  // by slot
  std::map<std::size_t, opencl::FencedBuffer> own_;
};

}  // namespace tuner::kernels::native
