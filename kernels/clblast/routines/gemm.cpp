// Gemm and its batched forms, at any size: gemm_reference.hpp has a check that is far
// cheaper than the product.
#include <fmt/core.h>

#include <map>

#include "kernels/clblast/routines/dispatch.hpp"
#include "kernels/clblast/routines/gemm_reference.hpp"

namespace tuner::kernels::clblast {
namespace {

std::string direct_form(const GemmCall& call) {
  return fmt::format("{}{}", call.a().lines_are_rows ? 'T' : 'N',
                     call.b().lines_are_rows ? 'N' : 'T');
}

std::vector<std::size_t> starts(const Storage& storage) {
  std::vector<std::size_t> all;
  for (std::size_t batch = 0; batch < storage.batches; ++batch)
    all.push_back(storage.line_start(batch, 0));
  return all;
}

// A shape without a layout has no gaps, so its buffers serve both variants of Xgemm.
class Gemm final : public Call {
 public:
  Gemm(Shape shape, Precision precision, const Backend& backend)
      : shape_(std::move(shape)),
        precision_(precision),
        backend_(backend),
        call_(gemm_call(shape_, {})) {
    auto inputs = make_gemm_inputs(call_, precision);
    add_operand(backend, "A", std::move(inputs.a), false);
    add_operand(backend, "B", std::move(inputs.b), false);
    add_operand(backend, "C", std::move(inputs.c), true);
  }

  void adapt(const Configuration& candidate) override {
    call_ = gemm_call(shape_, candidate);
    references_.try_emplace(call_, call_, precision_, operands[0].original, operands[1].original,
                            operands[2].original);
  }

  [[nodiscard]] bool is_repeatable() const override { return call_.beta == 0; }

  [[nodiscard]] Launches launches(Path path) const override {
    std::string suffix = call_.batch > 0 ? "StridedBatched" : "";
    if (has_lists()) suffix = "Batched";
    Launches all{.routines = {"gemm" + suffix}};
    if (path != Path::indirect) {
      all.meant.insert("XgemmDirect" + suffix + direct_form(call_));
      // Later requests will launch the timed call's kernel too. A workload has no such call.
      if (call_.batch == 0 && !shape_.contains("lda"))
        all.kernels.insert("XgemmDirect" + direct_form({}));
    }
    if (path != Path::direct) {
      all.meant.insert("Xgemm" + suffix);
      if (call_.batch > 0 || scratch_bytes() > 0) {
        for (const auto& kernel : copy_kernels) all.kernels.insert(kernel + suffix);
      }
    }
    all.kernels.merge(KernelNames(all.meant));
    return all;
  }

  // What a plain Gemm call allocates for padded and transposed copies.
  [[nodiscard]] std::int64_t scratch_bytes() const override {
    const auto a = call_.a().storage;
    const auto b = call_.b().storage;
    const auto c = call_.c().storage;
    std::size_t bytes = 0;
    auto* queue = opencl::Backend::from(backend_).queue();
    with_element(precision_, [&]<typename Element>(Element) {
      return api::GemmTempBufferSize<Element>(layout(call_.row_major), transpose(call_.trans_a),
                                              transpose(call_.trans_b), call_.m, call_.n, call_.k,
                                              a.offset, a.leading, b.offset, b.leading, c.offset,
                                              c.leading, &queue, bytes);
    });
    return static_cast<std::int64_t>(bytes);
  }

  [[nodiscard]] int enqueue() const override {
    const auto a = call_.a().storage;
    const auto b = call_.b().storage;
    const auto c = call_.c().storage;
    const auto buffer = [&](std::size_t i) {
      return opencl::memory_of(operands[i].buffer.inner());
    };
    auto* queue = opencl::Backend::from(backend_).queue();
    return static_cast<int>(with_element(precision_, [&]<typename Element>(Element) {
      const auto alpha = scalar<Element>(gemm_alpha, precision_);
      const auto beta = scalar<Element>(call_.beta, precision_);
      if (call_.batch == 0) {
        return api::Gemm(layout(call_.row_major), transpose(call_.trans_a),
                         transpose(call_.trans_b), call_.m, call_.n, call_.k, alpha, buffer(0),
                         a.offset, a.leading, buffer(1), b.offset, b.leading, beta, buffer(2),
                         c.offset, c.leading, &queue);
      }
      if (has_lists()) {
        return api::GemmBatched(layout(call_.row_major), transpose(call_.trans_a),
                                transpose(call_.trans_b), call_.m, call_.n, call_.k,
                                std::vector(call_.batch, alpha).data(), buffer(0), starts(a).data(),
                                a.leading, buffer(1), starts(b).data(), b.leading,
                                std::vector(call_.batch, beta).data(), buffer(2), starts(c).data(),
                                c.leading, call_.batch, &queue);
      }
      return api::GemmStridedBatched(layout(call_.row_major), transpose(call_.trans_a),
                                     transpose(call_.trans_b), call_.m, call_.n, call_.k, alpha,
                                     buffer(0), a.offset, a.leading, a.stride(), buffer(1),
                                     b.offset, b.leading, b.stride(), beta, buffer(2), c.offset,
                                     c.leading, c.stride(), call_.batch, &queue);
    }));
  }

  [[nodiscard]] std::optional<std::string> judge() const override {
    return references_.at(call_).judge(operands[2].collected);
  }

 private:
  [[nodiscard]] bool has_lists() const { return shape_.at("routine") == Value("gemmbatched"); }

  Shape shape_;
  Precision precision_;
  const Backend& backend_;
  GemmCall call_;
  std::map<GemmCall, GemmReference> references_;
};

}  // namespace

std::unique_ptr<Call> gemm(const Shape& shape, Precision precision, const Backend& backend) {
  return std::make_unique<Gemm>(shape, precision, backend);
}

}  // namespace tuner::kernels::clblast
