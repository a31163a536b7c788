// How a routine is described: its function makes the operands, hands them to the library's routine,
// and then does the same sum on the host, in place. What the host is left with is what the device
// must return.
//
// Inputs are small whole numbers other than 0, so every sum is exact in any order and precision. A
// single term that is dropped from millions therefore shows, and a check is a comparison of bytes.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>

#include "kernels/clblast/routines/call.hpp"
#include "kernels/clblast/routines/matrix.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/space/random.hpp"

namespace tuner::kernels::clblast {

enum class Use {
  input,
  updated,   // read, and changed anew by every run
  reread,    // read, but the result does not depend on it
  written,   // poisoned beforehand
  scratch,   // poisoned beforehand, and never judged
  position,  // one written unsigned integer
};

using Enqueue = std::function<int(std::span<const cl_mem> buffers, cl_command_queue queue)>;

class Script {
 public:
  Script(Shape shape, Precision precision);

  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] std::size_t size(const std::string& name) const;
  [[nodiscard]] std::size_t count(const std::string& name, std::size_t fallback) const;
  [[nodiscard]] std::string word(const char* name, const char* fallback) const;
  [[nodiscard]] Number alpha() const;
  [[nodiscard]] Number beta() const;
  [[nodiscard]] bool is_upper() const { return word("triangle", "lower") == "upper"; }
  [[nodiscard]] bool is_right() const { return word("side", "left") == "right"; }

  // As multiply(), with A on the shape's side of B.
  void multiply_from_side(Number alpha, const Matrix& a, const Matrix& b, Number beta,
                          const Matrix& c) const;

  // The shape's `trans_a`, applied.
  [[nodiscard]] Matrix op(const Matrix& matrix) const;

  // The shape's triangle of a square matrix.
  [[nodiscard]] Matrix triangle(std::size_t n, Mirror mirror,
                                Packing packing = Packing::full) const;

  // Keeps sums of this many terms exact, if need be by making most of the later inputs zero.
  void expect_sums_of(std::size_t terms);

  // For a routine that divides or takes a root. The tolerance is relative to the result, or to 1.
  void expect_rounding() { is_exact_ = false; }

  Matrix matrix(const std::string& name, Matrix form, Use use = Use::input);
  Matrix vector(const std::string& name, std::size_t n, Use use = Use::input);

  // The operands go to the device as they are now. See dispatch.hpp for a shorter way.
  void record(std::function<Launches(Path)> launches, Enqueue enqueue);

  std::unique_ptr<Call> finish(const Backend& backend) &&;

 private:
  struct HostBuffer {
    std::string name;
    Use use = Use::input;
    std::vector<Number> values;
    std::vector<std::byte> initial;
  };

  Matrix add(const std::string& name, Matrix form, Use use);
  float draw();
  [[nodiscard]] std::vector<std::byte> bytes(const HostBuffer& buffer) const;

  Shape shape_;
  Precision precision_;
  Random random_;
  double density_ = 1;
  bool is_exact_ = true;
  std::deque<HostBuffer> buffers_;
  std::function<Launches(Path)> launches_;
  Enqueue enqueue_;
};

using Routines = std::map<std::string, std::function<void(Script&)>>;

// Makes the triangle A well-conditioned, and B such that op(A) X = alpha B, or X op(A) on the
// right, has a whole X. Returns the step that puts X in B's place.
std::function<void()> pose_system(Script& script, const Matrix& a, Number alpha, const Matrix& b);

}  // namespace tuner::kernels::clblast
