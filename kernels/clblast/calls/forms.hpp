// The routines whose whole calls can be tuned, and the families whose members share their tables.
#pragma once

#include <string>
#include <vector>

#include "kernels/clblast/tiling.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::kernels::calls {

// Stands for the kernel in a problem that is one family's calls of a workload.
inline constexpr const char* problem_name = "workload";

// In such a problem, `calls` is a fingerprint of the user's, or this for the built-in spread.
inline constexpr const char* spread_name = "spread";
bool is_spread(const Problem& problem);

struct Family {
  std::string name;
  std::vector<std::string> kernels;  // that do the work
  std::vector<std::string> helpers;  // the other kernels whose tables its programs have
  std::vector<std::string> untuned;  // the routines that share its tables and have no Form

  [[nodiscard]] bool has_paths() const { return name == "gemm"; }
  [[nodiscard]] std::vector<std::string> tables() const;
  [[nodiscard]] std::vector<std::string> routines() const;  // with the untuned ones
};

const std::vector<Family>& families();
const Family& family_of(const Problem& problem);  // throws InputError

// The one in which this kernel does the work or is the threshold; null if there is none.
const Family* family_led_by(const std::string& kernel);

struct Operand {
  char name;
  std::string sizes;        // a vector's length, or a matrix's rows and columns; see size_of()
  std::string turned_by{};  // the option that exchanges the two
};

struct Form {
  std::string routine;
  std::string family;
  std::string sizes;                 // among m, n and k
  std::vector<std::string> options;  // the keys besides those of sizes and operands
  std::vector<Operand> operands;
  std::vector<std::string> awkward;  // shapes, at which a set is checked before it serves any other
  bool (*exists)(Precision) = [](Precision) { return true; };
};

const Form* find_form(const std::string& routine);
const Form& form_of(const Shape& shape);

// With all the keys that its routine has, and no other. Its sizes must be there.
Shape completed(const Shape& shape);

// Why a complete shape cannot be tuned; empty if it can.
std::string obstacle(const Shape& shape, Precision precision);

// "gemm m=64 n=64 k=32 trans_b=T": without what has its usual value.
std::string describe_call(const Shape& shape);

struct Extent {
  double elements = 0;  // of all buffers
  double largest = 0;
  double operations = 0;
};

Extent extent_of(const Shape& shape);

// What the threshold is compared with, for the family that has one.
clblast::Product product_of(const Shape& shape);
bool is_always_indirect(const Shape& shape);
bool must_be_direct(const Shape& shape);  // see Strides

// Whether the library could launch this kernel for the call, under some set.
bool may_launch(const Shape& shape, const std::string& kernel);

}  // namespace tuner::kernels::calls
