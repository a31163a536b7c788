#include "kernels/clblast/routines/gemm_call.hpp"
#include "kernels/clblast/volume.hpp"
#include "kernels/native/blas/blas_kernel.hpp"

namespace tuner::kernels::native {
namespace {

class Gemm final : public BlasKernel {
 public:
  Gemm()
      : BlasKernel(
            {.name = "gemm",
             .summary = "The native matrix product for any shape, without padded copies",
             .precisions = {Precision::f16, Precision::f32, Precision::f64},
             .default_arguments = parse_assignments("m=1024 n=1024 k=1024 trans_a=N trans_b=N"),
             .weight = 4,
             .gpu_weight = 16}) {}

  // It only stores half precision, which any device can.
  [[nodiscard]] std::string missing_extension(Precision precision,
                                              const Device& device) const override {
    return precision == Precision::f16 ? "" : device.missing_extension(precision);
  }

  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    return footprint_of(clblast::gemm_volume({problem.arguments}).buffers, problem.precision);
  }

  [[nodiscard]] Work work(const Problem& problem) const override {
    return {.operations = clblast::gemm_volume({problem.arguments}).operations};
  }

  // These cover whole and partial tiles, aligned and unaligned operands, a short and a long k, and
  // batches.
  [[nodiscard]] std::vector<std::string> awkward_shapes(const Problem& /*problem*/) const override {
    return {"m=1 n=1 k=1",
            "m=7 n=13 k=5 offset=3 pad=5 beta=-0.5",
            "m=130 n=293 k=37",
            "m=401 n=67 k=531 offset=3 pad=5 beta=-0.5",
            "m=272 n=272 k=272 beta=1.5",
            "m=256 n=256 k=256 offset=1",
            "m=9 n=3400 k=20",
            "m=33 n=17 k=9001",
            "m=70 n=45 k=33 batch=3 offset=2 pad=1 gap=7 beta=-0.5",
            "m=16 n=12 k=2100 batch=2"};
  }

  [[nodiscard]] Arguments call_arguments(const clblast::Call& call,
                                         const Shape& shape) const override {
    const auto given = clblast::gemm_call(shape, {});
    Arguments all{{"m", integer(shape, "m")},
                  {"n", integer(shape, "n")},
                  {"k", integer(shape, "k")},
                  {"batch", value_or<std::int64_t>(shape, "batch", 1)},
                  {"alpha", clblast::gemm_alpha.real()},
                  {"beta", given.beta}};
    const std::array views{given.a(), given.b(), given.c()};
    for (std::size_t i = 0; i < views.size(); ++i) {
      const std::string name{"abc"[i]};
      const auto& storage = views.at(i).storage;
      all[name] = call.operands[i].buffer.inner();
      all["offset_" + name] = static_cast<std::int64_t>(storage.offset);
      all["ld" + name] = static_cast<std::int64_t>(storage.leading);
      all["stride_" + name] = static_cast<std::int64_t>(storage.stride());
    }
    return all;
  }
};

const NativeKernel& gemm() {
  static const Gemm kernel;
  return kernel;
}

const RegisteredNative registered_gemm(10, gemm);

}  // namespace
}  // namespace tuner::kernels::native
