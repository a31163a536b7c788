#include "kernels/native/gemm/gemm.hpp"

#include "kernels/clblast/routines/gemm_call.hpp"
#include "kernels/clblast/volume.hpp"

namespace tuner::kernels::native {
namespace {

// Uses the same data and the same check as a call of CLBlast's Gemm.
class GemmTask final : public Task {
 public:
  GemmTask(const Shape& shape, Precision precision, const Backend& backend)
      : shape_(overlay(shape, parse_assignments("routine=gemm layout=col"))),
        call_(clblast::make_call(shape_, precision, backend)) {
    call_->adapt({});
  }

  [[nodiscard]] std::vector<Arguments> calls() const override {
    return {gemm_arguments(*call_, shape_)};
  }

  void reset() override { call_->restore_outputs(); }

  void before_run() override {
    if (!call_->is_repeatable()) reset();
  }

  void collect() override { call_->collect(); }

  [[nodiscard]] std::optional<std::string> fault() override { return call_->fault(); }

 private:
  Shape shape_;
  std::unique_ptr<clblast::Call> call_;
};

class Gemm final : public NativeKernel {
 public:
  Gemm()
      : NativeKernel(
            {.name = "gemm",
             .summary = "Our matrix product for any shape, without padded copies",
             .precisions = {Precision::f32, Precision::f64},
             .default_arguments = parse_assignments("m=1024 n=1024 k=1024 trans_a=N trans_b=N")}) {}

  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    return footprint_of(clblast::gemm_volume({problem.arguments}).buffers, problem.precision);
  }

  [[nodiscard]] Work work(const Problem& problem) const override {
    return {.operations = clblast::gemm_volume({problem.arguments}).operations};
  }

  [[nodiscard]] Variant variant(const Problem& problem) const override {
    const auto is_transposed = [&](const char* name) {
      return std::int64_t{problem.arguments.at(name) == Value("T") ? 1 : 0};
    };
    return {"gemm/recipe",
            {{"REAL_BYTES", static_cast<std::int64_t>(scalar_bytes(problem.precision))},
             {"TRANS_A", is_transposed("trans_a")},
             {"TRANS_B", is_transposed("trans_b")}}};
  }

  // These cover whole and partial tiles, aligned and unaligned operands, and a short and a long k.
  [[nodiscard]] std::vector<std::string> awkward_shapes(const Problem& /*problem*/) const override {
    return {"m=1 n=1 k=1",
            "m=7 n=13 k=5 offset=3 pad=5 beta=-0.5",
            "m=130 n=293 k=37",
            "m=259 n=67 k=531 offset=3 pad=5 beta=-0.5",
            "m=272 n=272 k=272 beta=1.5",
            "m=256 n=256 k=256 offset=1",
            "m=33 n=17 k=9001"};
  }

  [[nodiscard]] std::unique_ptr<Task> make_task(const Shape& shape, Precision precision,
                                                const Backend& backend) const override {
    return std::make_unique<GemmTask>(shape, precision, backend);
  }
};

const RegisteredNative registered_gemm(10, gemm);

}  // namespace

const NativeKernel& gemm() {
  static const Gemm kernel;
  return kernel;
}

Arguments gemm_arguments(const clblast::Call& call, const Shape& shape) {
  const auto given = clblast::gemm_call(shape, {});
  Arguments all{{"m", integer(shape, "m")},
                {"n", integer(shape, "n")},
                {"k", integer(shape, "k")},
                {"alpha", clblast::gemm_alpha.real()},
                {"beta", given.beta}};
  const std::array views{given.a(), given.b(), given.c()};
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::string name{"abc"[i]};
    all[name] = call.operands[i].buffer.inner();
    all["offset_" + name] = static_cast<std::int64_t>(views.at(i).storage.offset);
    all["ld" + name] = static_cast<std::int64_t>(views.at(i).storage.leading);
  }
  return all;
}

}  // namespace tuner::kernels::native
