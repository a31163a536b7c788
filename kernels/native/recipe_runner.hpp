// Carries out a recipe's calls in a worker.
#pragma once

#include "kernels/native/recipe.hpp"
#include "tuner/backend/guarded_buffer.hpp"

namespace tuner::kernels::native {

using Arguments = std::map<std::string, std::variant<Buffer, std::int64_t, double>>;

// All functions throw CandidateFailure.
class RecipeRunner {
 public:
  // Builds the program. The calls follow each other, after a setup with the first one's arguments.
  RecipeRunner(const Backend& backend, const Variant& variant, Recipe recipe,
               const std::vector<Arguments>& calls);

  // False if the recipe's requirement rules the calls out. It then launches nothing.
  [[nodiscard]] bool applies() const { return !calls_.empty(); }
  [[nodiscard]] bool has_state() const { return !recipe_.setup->steps.empty(); }
  [[nodiscard]] std::int64_t scratch_bytes() const;

  // A CPU driver generates each kernel's code at its first launch.
  void launch_each_kernel_once();

  // Poisons the scratch memory, and runs the setup.
  void reset();
  Sample run(Events events);

  void keep_binary() const;  // see Backend

  // Throws if a kernel wrote outside the scratch memory.
  void require_intact() const;

 private:
  struct Call {
    Arguments arguments;
    std::vector<spec::Dispatch> dispatches;
  };

  [[nodiscard]] KernelArgument value_of(std::size_t slot, const Arguments& arguments) const;
  Sample launch(const Call& call, Events events) const;

  const Backend& backend_;
  Recipe recipe_;
  std::vector<std::uint32_t> table_;
  CompiledProgram program_;
  Call setup_;
  std::vector<Call> calls_;
  std::map<std::size_t, std::size_t> own_bytes_;  // of the scratch buffers and the table, by slot
  std::map<std::size_t, GuardedBuffer> own_;
};

}  // namespace tuner::kernels::native
