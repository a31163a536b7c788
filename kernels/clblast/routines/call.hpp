// One call of a CLBlast routine, with its data on the device and the host's verdict on its output.
//
// A Shape names the `routine`, without the precision's letter, and has its sizes. These are
// optional: layout ("col" or "row"); trans_a and trans_b ("N", "T" or "C"); triangle ("lower" or
// "upper"); side ("left" or "right"); diagonal ("unit" or "non-unit"); offset (elements before each
// operand); pad (after each line of a matrix); gap (after each matrix of a batch); inc; beta. A
// workload's shapes are spelt as a trace is, with lda, offset_a, inc_x, beta_zero and so on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/clblast/tables.hpp"
#include "tuner/backend/guarded_buffer.hpp"
#include "tuner/core/problem.hpp"

namespace tuner::kernels::clblast {

using KernelNames = std::set<std::string>;

struct Launches {
  std::vector<std::string> routines;  // itself and those that it calls; each has its own program
  KernelNames kernels;                // all that it may launch
  KernelNames meant;                  // it must launch one of these, if there are any
};

struct Operand {
  std::string name;
  bool is_output = false;
  std::vector<std::byte> original;
  GuardedBuffer buffer;

  // As of the last Call::collect().
  std::vector<std::byte> collected = std::vector<std::byte>(is_output ? original.size() : 0);
  bool has_changed = false;  // of an input
  std::optional<std::string> overrun;
};

class Call {
 public:
  virtual ~Call() = default;

  // Host work that depends on the candidate.
  virtual void adapt(const Configuration& /*candidate*/) {}

  // Whether a second run leaves the output as the first did.
  [[nodiscard]] virtual bool is_repeatable() const = 0;

  // These three go by the parameters that are set in the library.
  [[nodiscard]] virtual Launches launches(Path path) const = 0;
  [[nodiscard]] virtual std::int64_t scratch_bytes() const { return 0; }
  [[nodiscard]] virtual int enqueue() const = 0;  // returns the library's status

  void add_operand(const Backend& backend, std::string name, std::vector<std::byte> content,
                   bool is_output);
  void restore_outputs() const;
  void collect();  // copies the operands to the host

  // What is wrong with the collected outputs of one run, if anything.
  [[nodiscard]] virtual std::optional<std::string> judge() const = 0;

  // A write outside an output or into an input, or else what judge() finds.
  [[nodiscard]] std::optional<std::string> fault() const;

  std::vector<Operand> operands;
};

// The data can be on any back end. Only what calls CLBlast needs it to be OpenCL.
std::unique_ptr<Call> make_call(const Shape& shape, Precision precision, const Backend& backend);

// The kernels that pad and transpose for the level-3 routines.
inline const KernelNames copy_kernels{"CopyPadMatrix",   "CopyMatrix",
                                      "CopyMatrixFast",  "TransposePadMatrix",
                                      "TransposeMatrix", "TransposeMatrixFast"};

}  // namespace tuner::kernels::clblast
