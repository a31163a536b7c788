#include "kernels/clblast/gemm_workload.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "kernels/clblast/gemm_reference.hpp"
#include "kernels/clblast/gemm_routine.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/routine_driver.hpp"
#include "tuner/opencl/guarded_buffer.hpp"

namespace tuner::kernels::clblast {
namespace {

// Its cube is past any size, and still within the 64 bits in which the library compares it.
constexpr std::int64_t always_direct = 2'000'000;

// Buffers for one call. Without gaps they hold any layout, so that both variants of the kernel
// share the tuned size's.
struct Operands {
  Operands(const opencl::Queue& queue, const GemmInputs& inputs)
      : a(queue, inputs.a, opencl::nan_byte),
        b(queue, inputs.b, opencl::nan_byte),
        c(queue, inputs.c, opencl::output_guard_byte) {}

  static GemmCall key(GemmCall call) {
    call.direct = false;
    if (call.pad == 0) {
      call.row_major = false;
      call.trans_a = call.trans_b = 'N';
    }
    return call;
  }

  opencl::GuardedBuffer a;
  opencl::GuardedBuffer b;
  opencl::GuardedBuffer c;
  std::map<GemmCall, GemmReference> references;
};

struct Case {
  Shape shape;
  GemmCall call;
  std::shared_ptr<Operands> operands;
  RoutineCall routine;
  std::int64_t scratch_bytes = 0;
};

std::string direct_kernel(const GemmCall& call) {
  return fmt::format("XgemmDirect{}{}", call.a().lines_are_rows ? 'T' : 'N',
                     call.b().lines_are_rows ? 'N' : 'T');
}

class GemmWorkload final : public Workload {
 public:
  GemmWorkload(Problem problem, const opencl::Queue& queue)
      : problem_(std::move(problem)),
        queue_(queue),
        driver_(queue),
        parameters_{queue.device(), problem_.precision, "Xgemm"},
        threshold_{queue.device(), problem_.precision, "GemmRoutine"},
        installation_{identify_library(), parameters_.retrieve(), threshold_.retrieve()},
        configuration_(installation_.current),
        own_operands_(operands_for(gemm_call(problem_.arguments, {}))) {}

  // The next workload of this process must find the library as it was.
  ~GemmWorkload() override {
    try {
      parameters_.apply(installation_.current);
      threshold_.apply(installation_.facts);
      clear_programs();
    } catch (const std::exception&) {
      std::abort();
    }
  }

  [[nodiscard]] Installation describe() const override { return installation_; }
  void probe() override { queue_.probe(); }

  void prepare(const Configuration& configuration, const std::vector<Shape>& shapes) override {
    configuration_ = configuration;
    const auto previous = std::exchange(cases_, {});  // keeps their operands for reuse
    for (const auto& shape : shapes) {
      const auto call = gemm_call(overlay(problem_.arguments, shape), configuration);
      auto operands = operands_for(call);
      operands->references.try_emplace(call, call, problem_.precision, operands->a.original(),
                                       operands->b.original(), operands->c.original());
      cases_.push_back({shape, call, std::move(operands)});
    }
  }

  void build(Fidelity fidelity) override {
    fidelity_ = fidelity;
    parameters_.apply(configuration_);
    for (auto& item : cases_) {
      select_path(item.call);
      item.scratch_bytes = static_cast<std::int64_t>(
          gemm_scratch_bytes(item.call, problem_.precision, queue_.handle()));
      item.routine = routine_for(item);
    }
    for (auto& item : cases_) {
      for (const auto& other : cases_) {  // a program is compiled once, for all its cases
        if (other.routine.program != item.routine.program) continue;
        item.routine.kernels.merge(std::set(other.routine.kernels));
      }
      select_path(item.call);
      driver_.build(item.routine, fidelity);
    }
  }

  void reset(std::size_t shape) override {
    select_path(cases_[shape].call);
    cases_[shape].operands->c.restore();
  }

  Sample run(std::size_t shape) override { return driver_.run(cases_[shape].routine, fidelity_); }

  void collect(std::size_t shape) override {
    auto& operands = *cases_[shape].operands;
    try {
      for (auto* buffer : {&operands.a, &operands.b, &operands.c}) buffer->collect();
    } catch (const opencl::Error& error) {
      throw CandidateFailure(Status::launch_failed, error.what());  // reported late
    }
  }

  void check(std::size_t shape) override {
    const auto& item = cases_[shape];
    if (const auto fault = find_fault(*item.operands, item.call)) {
      const auto where = item.shape.empty() ? "" : " (" + describe_shape(item.shape) + ")";
      throw CandidateFailure(Status::wrong_result,
                             (item.call.batch > 0 ? "in batched Gemm, " : "") + *fault + where);
    }
  }

  [[nodiscard]] std::int64_t scratch_bytes(std::size_t shape) const override {
    return cases_[shape].scratch_bytes;
  }

 private:
  std::shared_ptr<Operands> operands_for(const GemmCall& call) {
    auto& known = operands_[Operands::key(call)];
    auto operands = known.lock();
    if (!operands) {
      operands = std::make_shared<Operands>(queue_, make_gemm_inputs(call, problem_.precision));
      known = operands;
    }
    return operands;
  }

  void select_path(const GemmCall& call) {
    if (direct_ != call.direct) {
      threshold_.apply({{threshold_parameter, call.direct ? always_direct : 0}});
    }
    direct_ = call.direct;
  }

  [[nodiscard]] RoutineCall routine_for(const Case& item) const {
    const auto& [a, b, c, references] = *item.operands;
    RoutineCall routine{
        .enqueue =
            [this, call = item.call, buffers = GemmBuffers{a.handle(), b.handle(), c.handle()}] {
              return enqueue_gemm(call, problem_.precision, buffers, queue_.handle());
            },
        .program = fmt::format("{} {} {}", item.call.batch > 0, item.call.direct,
                               to_text(configuration_))};
    if (item.call.direct) {
      routine.meant = {direct_kernel(item.call)};
      routine.kernels = {direct_kernel({})};  // the plain call's, which later requests will want
    } else if (item.call.batch > 0) {
      routine.meant = {"XgemmStridedBatched"};
      routine.kernels = {"CopyPadMatrixStridedBatched", "CopyMatrixStridedBatched",
                         "TransposePadMatrixStridedBatched", "TransposeMatrixStridedBatched"};
    } else {
      routine.meant = {"Xgemm"};
      if (item.scratch_bytes > 0) {
        routine.kernels = {"CopyPadMatrix",      "CopyMatrix",      "CopyMatrixFast",
                           "TransposePadMatrix", "TransposeMatrix", "TransposeMatrixFast"};
      }
    }
    routine.kernels.merge(std::set(routine.meant));
    return routine;
  }

  static std::optional<std::string> find_fault(const Operands& operands, const GemmCall& call) {
    if (const auto side = operands.c.trespass()) return "wrote " + *side + " C";
    for (const auto& [input, name] : {std::pair(&operands.a, "A"), std::pair(&operands.b, "B")}) {
      if (input->trespass() || !input->content_is_unchanged()) {
        return fmt::format("wrote over the input {}", name);
      }
    }
    return operands.references.at(call).judge(operands.c.collected());
  }

  Problem problem_;
  const opencl::Queue& queue_;
  RoutineDriver driver_;
  ParameterTable parameters_;
  ParameterTable threshold_;
  Installation installation_;
  Configuration configuration_;
  Fidelity fidelity_ = Fidelity::reduced;
  std::optional<bool> direct_;
  std::map<GemmCall, std::weak_ptr<Operands>> operands_;
  std::shared_ptr<Operands> own_operands_;  // made while the worker starts, and kept
  std::vector<Case> cases_;
};

}  // namespace

std::unique_ptr<Workload> make_gemm_workload(const Problem& problem, const opencl::Queue& queue) {
  return std::make_unique<GemmWorkload>(problem, queue);
}

}  // namespace tuner::kernels::clblast
