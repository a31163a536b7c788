#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "tuner/core/value.hpp"

namespace tuner {

namespace kernels::spec {
class UserKernel;
struct CheckPlan;
}  // namespace kernels::spec

// Numbered as on the command line. Other tuners' files do not state one.
enum class Precision { unstated = 0, f16 = 16, f32 = 32, f64 = 64, c32 = 3232, c64 = 6464 };

inline constexpr std::array all_precisions{Precision::f16, Precision::f32, Precision::f64,
                                           Precision::c32, Precision::c64};

// Takes the numbers and the BLAS letters h, s, d, c and z. Throws InputError.
Precision parse_precision(std::string_view text);

char letter(Precision precision);  // h, s, d, c or z

constexpr int number(Precision precision) { return static_cast<int>(precision); }

constexpr bool is_complex(Precision precision) {
  return precision == Precision::c32 || precision == Precision::c64;
}

// The size of a real number, or of one part of a complex one.
constexpr std::size_t scalar_bytes(Precision precision) {
  return static_cast<std::size_t>(number(precision) % 100 / 8);
}

constexpr std::size_t element_bytes(Precision precision) {
  return scalar_bytes(precision) * (is_complex(precision) ? 2 : 1);
}

// What is to be tuned: all that a worker needs to build its executor, and the key of its results.
struct Problem {
  std::string kernel;
  Precision precision = Precision::f32;
  Shape arguments;
  // Parameters of other kernels that the same calls launch, by kernel. They are no part of the key:
  // a final times its entrants afresh under today's.
  std::map<std::string, Configuration> companions;

  // Files that the workers read, by role. They are not stored.
  std::map<std::string, std::string> attachments;

  // For outputs that only the caller can judge; see Executor::needs_verdict. It is called in the
  // parent, and gives the fault, or nothing for a right output.
  std::function<std::string(const Shape&)> judge;

  // The rest are not compared, stored or sent, and the engine ignores them.

  // No sizes were given, so the result is for all, and the arguments only name it.
  bool covers_spread = false;

  // A user's problem holds its opened kernel, which keeps the attachments alive, and from
  // establish() on its checks.
  std::shared_ptr<const kernels::spec::UserKernel> user_kernel;
  std::shared_ptr<const kernels::spec::CheckPlan> check_plan;

  bool operator==(const Problem& other) const {
    return kernel == other.kernel && precision == other.precision && arguments == other.arguments &&
           companions == other.companions && attachments == other.attachments;
  }
};

// Two arguments are no sizes, but say how candidates are compared: an expression to minimise in
// place of the time, and whether each run starts from a cold cache. They are the problem's
// criterion, which is mostly empty. A winner holds only under its own.
inline constexpr const char* objective_argument = "minimize";
inline constexpr const char* cold_cache_argument = "cold_cache";
Shape criterion_of(const Problem& problem);
Problem with_criterion(Problem problem, const Shape& criterion);

// "xgemm, precision 32, m=1024 n=1024 k=1024".
std::string to_text(const Problem& problem);

// As to_text, but with m, n and k first and in that order, and the fingerprint of a source last.
std::string describe_shape(const Shape& shape);

}  // namespace tuner
