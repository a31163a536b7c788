// Works out which calls the native kernels take on one device, and what those then launch.
#pragma once

#include <memory>

#include "kernels/native/recipe.hpp"
#include "tools/preload/plan.hpp"

namespace tuner::preload {

// A kernel with one set, for one pair of transposes.
struct NativeProgram {
  kernels::native::Recipe recipe;
  std::string source;  // with the recipe's definitions
};

struct NativeCall {
  // A call's operands, as in InterceptedCall::operands(), that are the recipe's buffers.
  struct Operand {
    std::size_t index = 0;
    std::int64_t least_bytes = 0;
  };

  struct Argument {
    enum class Kind { integer, operand, alpha, beta, scratch };

    Kind kind = Kind::integer;
    std::int32_t value = 0;  // of an integer, or an operand's index
  };

  struct Launch {
    std::string kernel;
    Grid grid;
    std::vector<Argument> arguments;
  };

  const NativeProgram* program = nullptr;
  std::vector<Operand> operands;  // the output comes last
  std::size_t scratch_bytes = 0;
  std::vector<Launch> launches;
};

class NativeCalls {
 public:
  // Null if CLBlast keeps the call, as it does any that it would refuse for its numbers.
  std::shared_ptr<const NativeCall> find(const Substitute& substitute, const Call& call);

 private:
  std::shared_ptr<const NativeCall> prepare(const Substitute& substitute, const Call& call);

  std::map<std::pair<const Parameters*, NamedValues>, NativeProgram> programs_;
  std::map<Call, std::shared_ptr<const NativeCall>> calls_;
};

}  // namespace tuner::preload
