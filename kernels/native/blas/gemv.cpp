#include "kernels/clblast/routines/script.hpp"
#include "kernels/clblast/volume.hpp"
#include "kernels/native/blas/blas_kernel.hpp"

namespace tuner::kernels::native {
namespace {

class Gemv final : public BlasKernel {
 public:
  Gemv()
      : BlasKernel({.name = "gemv",
                    .summary = "The native product of a matrix and a vector",
                    .precisions = {Precision::f32, Precision::f64},
                    .default_arguments = parse_assignments("m=2048 n=2048 trans_a=N"),
                    .weight = 2,
                    .gpu_weight = 3}) {}

  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    const clblast::Sizes size{problem.arguments};
    return footprint_of({size["m"] * size["n"], size["m"], size["n"]}, problem.precision);
  }

  [[nodiscard]] Work work(const Problem& problem) const override {
    const clblast::Sizes size{problem.arguments};
    return {.operations = 2 * size["m"] * size["n"], .bytes = footprint(problem).total_bytes};
  }

  // These cover short and long columns, few and many, and aligned and unaligned operands.
  [[nodiscard]] std::vector<std::string> awkward_shapes(const Problem& /*problem*/) const override {
    return {"m=1 n=1",
            "m=7 n=13 offset=3 pad=5 inc=2 beta=-1",
            "m=130 n=293",
            "m=256 n=256 offset=1",
            "m=1030 n=300 pad=2 beta=3",
            "m=9001 n=37 offset=1 inc=3 beta=-1",
            "m=37 n=9001 offset=1 inc=3 beta=-1",
            "m=100000 n=3",
            "m=4 n=70001"};
  }

  [[nodiscard]] Arguments call_arguments(const clblast::Call& call,
                                         const Shape& shape) const override {
    const clblast::Script script(shape, Precision::f32);
    const auto given = [&](const std::string& name, std::size_t otherwise) {
      return static_cast<std::int64_t>(script.count(name, otherwise));
    };
    Arguments all{{"m", integer(shape, "m")},
                  {"n", integer(shape, "n")},
                  {"alpha", double{script.alpha().real()}},
                  {"beta", double{script.beta().real()}},
                  {"lda", given("lda", script.size("m") + script.count("pad", 0))}};
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      const std::string name{"axy"[i]};
      all[name] = call.operands[i].buffer.inner();
      all["offset_" + name] = given("offset_" + name, script.count("offset", 0));
      if (i > 0) all["inc_" + name] = given("inc_" + name, script.count("inc", 1));
    }
    return all;
  }
};

const NativeKernel& gemv() {
  static const Gemv kernel;
  return kernel;
}

const RegisteredNative registered_gemv(15, gemv);

}  // namespace
}  // namespace tuner::kernels::native
