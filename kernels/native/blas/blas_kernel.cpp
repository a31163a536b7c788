#include "kernels/native/blas/blas_kernel.hpp"

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/family_plan.hpp"
#include "kernels/native/blas/blas_call.hpp"

namespace tuner::kernels::native {
namespace {

constexpr int most_native_sets = 8;

class BlasTask final : public Task {
 public:
  BlasTask(const BlasKernel& kernel, const Shape& shape, Precision precision,
           const Backend& backend)
      : kernel_(kernel),
        shape_(overlay(shape, {{"routine", kernel.name()}, {"layout", "col"}})),
        call_(clblast::make_call(shape_, precision, backend)) {
    call_->adapt({});
  }

  [[nodiscard]] std::vector<Arguments> calls() const override {
    return {kernel_.call_arguments(*call_, shape_)};
  }

  void reset() override { call_->restore_outputs(); }

  void before_run() override {
    if (!call_->is_repeatable()) reset();
  }

  void collect() override { call_->collect(); }

  [[nodiscard]] std::optional<std::string> fault() override { return call_->fault(); }

 private:
  const BlasKernel& kernel_;
  Shape shape_;
  std::unique_ptr<clblast::Call> call_;
};

}  // namespace

Variant BlasKernel::variant(const Problem& problem) const { return blas_variant(problem); }

std::unique_ptr<Task> BlasKernel::make_task(const Shape& shape, Precision precision,
                                            const Backend& backend) const {
  return std::make_unique<BlasTask>(*this, shape, precision, backend);
}

std::vector<WeightedShape> BlasKernel::spread(const Problem& problem, const Device& device) const {
  auto shapes = calls::spread_calls(calls::family_of({.arguments = {{"family", name()}}}),
                                    problem.precision, device)
                    .domain.shapes;
  std::erase_if(shapes, [](const WeightedShape& call) { return call.weight == 0; });
  for (auto& call : shapes) {
    call.shape = column_major(call.shape);
    call.is_costly = false;  // the large calls need sets of their own, so trials must see them
  }
  return shapes;
}

Plan BlasKernel::plan(const Problem& problem, const Device& device,
                      const Configuration& current) const {
  auto planned = NativeKernel::plan(problem, device, current);
  planned.checks.front().build_mode = keeps_binary;
  if (!problem.covers_spread) return planned;
  planned.most_sets = most_native_sets;
  planned.checks.front().shapes.pop_back();  // the default size is only one of many
  for (const char* operand : {"trans_a", "trans_b"}) {
    if (!problem.arguments.contains(operand)) continue;
    for (auto check : std::vector(planned.checks)) {
      for (auto& shape : check.shapes) shape[operand] = "T";
      planned.checks.push_back(std::move(check));
    }
  }
  return planned;
}

const BlasKernel& blas_kernel(const std::string& name) {
  return dynamic_cast<const BlasKernel&>(find_kernel(name));
}

}  // namespace tuner::kernels::native
