// A native kernel that can stand in for a routine of CLBlast. It has that routine's name, and is
// timed and checked on the data of its calls.
#pragma once

#include "kernels/clblast/routines/call.hpp"
#include "kernels/native/native_kernel.hpp"

namespace tuner::kernels::native {

class BlasKernel : public NativeKernel {
 public:
  using NativeKernel::NativeKernel;

  // The recipe's, for the data of a column-major call that was made from this shape.
  [[nodiscard]] virtual Arguments call_arguments(const clblast::Call& call,
                                                 const Shape& shape) const = 0;

  [[nodiscard]] Variant variant(const Problem& problem) const final;
  [[nodiscard]] std::unique_ptr<Task> make_task(const Shape& shape, Precision precision,
                                                const Backend& backend) const final;

  // The routine's spread, as column-major calls.
  [[nodiscard]] std::vector<WeightedShape> spread(const Problem& problem,
                                                  const Device& device) const final;

  // Over a spread, a set is checked with all transposes.
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const final;
};

const BlasKernel& blas_kernel(const std::string& name);  // gemm or gemv

}  // namespace tuner::kernels::native
