#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "kernels/native/native_kernel.hpp"
#include "kernels/native/solvers/batch.hpp"

namespace tuner::kernels::native {
namespace {

constexpr std::int64_t usual_size = 32;
constexpr double usual_elements = 0x1p23;  // of a batch
constexpr double largest_usual_batch = 5000;
constexpr std::size_t longest_whole_row = 128;   // the 512 bytes that kernel.json allows, as floats
constexpr std::size_t longest_in_strips = 1024;  // as a GPU's largest work-group
constexpr std::size_t hard_batch = 11;

std::int64_t flag(bool is_set) { return is_set ? 1 : 0; }

// Whether a program may be compiled for this one size. The hard matrices are then checked at it.
bool may_have_own_program(const SolverCall& call) {
  return std::max(call.m, call.n) <=
         (call.solver == Solver::geqrf ? longest_whole_row : longest_in_strips);
}

class SolverTask final : public Task {
 public:
  SolverTask(const SolverCall& call, const Backend& backend)
      : call_(call),
        backend_(backend),
        inputs_(make_inputs(call)),
        whole_(repeated(call, inputs_)),
        given_extras_(whole_.extras),
        pristine_(backend.allocate(whole_.matrices.size())),
        matrices_(backend, whole_.matrices.size()),
        extras_(backend, whole_.extras.size()),
        info_(backend, std::span(whole_.info).size_bytes()) {
    backend.write(pristine_, 0, whole_.matrices);
    extras_.write(0, given_extras_);
  }

  [[nodiscard]] std::vector<Arguments> calls() const override {
    const auto whole = [](std::size_t size) { return static_cast<std::int64_t>(size); };
    return {{{"m", whole(call_.m)},
             {"n", whole(call_.n)},
             {"batch", whole(call_.batch)},
             {"a", matrices_.inner()},
             {"lda", whole(call_.lda)},
             {"stride", whole(call_.stride)},
             {"pivots", extras_.inner()},
             {"taus", extras_.inner()},
             {"info", info_.inner()}}};
  }

  void reset() override {
    extras_.write(0, given_extras_);
    info_.poison();
  }

  void before_run() override { backend_.copy(pristine_, matrices_.inner(), matrices_.size()); }

  void collect() override {
    matrices_.read(0, whole_.matrices);
    extras_.read(0, whole_.extras);
    info_.read(0, std::as_writable_bytes(std::span(whole_.info)));
    overrun_.reset();
    for (const auto& [buffer, name] : {std::pair{&matrices_, " the matrices"},
                                       {&extras_, " the pivots or taus"},
                                       {&info_, " info"}}) {
      if (const auto side = buffer->overrun()) overrun_ = "wrote " + *side + name;
    }
  }

  [[nodiscard]] std::optional<std::string> fault() override {
    return overrun_ ? overrun_ : judge(call_, inputs_, whole_, Conventions::lapacks);
  }

 private:
  SolverCall call_;
  const Backend& backend_;
  Batch inputs_;
  Batch whole_;  // the inputs at first, and after collect() the outputs
  std::vector<std::byte> given_extras_;
  Buffer pristine_;
  GuardedBuffer matrices_;
  GuardedBuffer extras_;
  GuardedBuffer info_;
  std::optional<std::string> overrun_;
};

class BatchedSolver final : public NativeKernel {
 public:
  BatchedSolver(const std::string& name, const std::string& summary)
      : NativeKernel(
            {.name = name,
             .summary = summary,
             .precisions = {Precision::f32, Precision::f64, Precision::c32, Precision::c64},
             .default_arguments = completed(name, {}),
             .folder = "solvers"}) {}

  [[nodiscard]] Shape arguments(const Shape& sizes) const override {
    return completed(name(), sizes);
  }

  // `staged` is what REGISTERS=1 keeps of each matrix in local memory.
  [[nodiscard]] NamedValues constants(const Problem& problem) const override {
    const auto call = call_of(problem);
    const auto side =
        static_cast<std::int64_t>(std::min<std::size_t>(std::max(call.m, call.n), SHRT_MAX)) + 4;
    std::int64_t staged_lines = call.solver == Solver::getrf ? 4 : 3;
    if (call.solver == Solver::getri) staged_lines = side - 2;
    return overlay({{"m", problem.arguments.at("n")},
                    {"staged", side * staged_lines},
                    {"has_strips", call.solver != Solver::geqrf},
                    {"longest_in_strips", std::int64_t{longest_in_strips}}},
                   problem.arguments);
  }

  // The matrices, a copy to restore them from, and for getri its scratch memory.
  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    const auto call = call_of(problem);
    const double each = static_cast<double>(call.m) * static_cast<double>(call.n);
    const auto batch = std::max(call.batch, may_have_own_program(call) ? hard_batch : 0);
    auto made = footprint_of(std::vector(3, each * static_cast<double>(batch)), call.precision);
    made.is_addressable = std::max(each, static_cast<double>(call.batch)) <= INT_MAX;
    return made;
  }

  // The leading terms of LAPACK's counts.
  [[nodiscard]] Work work(const Problem& problem) const override {
    const auto call = call_of(problem);
    const auto least = static_cast<double>(call.steps());
    const double lu = least * least * (static_cast<double>(std::max(call.m, call.n)) - least / 3);
    return {.operations = lu * (call.solver == Solver::getrf ? 1 : 2) *
                          (is_complex(call.precision) ? 4 : 1) * static_cast<double>(call.batch)};
  }

  [[nodiscard]] Variant variant(const Problem& problem) const override {
    return {"solvers/" + name().substr(0, name().find('_')),
            {{"REAL_BYTES", static_cast<std::int64_t>(scalar_bytes(problem.precision))},
             {"NUMBER_BYTES", static_cast<std::int64_t>(element_bytes(problem.precision))},
             {"IS_COMPLEX", flag(is_complex(problem.precision))},
             {"PIVOTS", flag(call_of(problem).pivots)}}};
  }

  // With REGISTERS=1 a program is compiled for one size, and its checks skip the other sizes.
  [[nodiscard]] std::vector<std::string> awkward_shapes(const Problem& problem) const override {
    const auto call = call_of(problem);
    std::vector<std::string> sizes{"m=1 n=1", "m=131 n=131", "m=70 n=19", "m=19 n=70"};
    if (call.solver == Solver::getri) sizes = {"n=1", "n=131", "n=19"};
    if (may_have_own_program(call)) sizes.emplace_back();
    for (auto& size : sizes) size += fmt::format(" batch_count={} pad=3 hard=1", hard_batch);
    return sizes;
  }

  [[nodiscard]] std::unique_ptr<Task> make_task(const Shape& shape, Precision precision,
                                                const Backend& backend) const override {
    return std::make_unique<SolverTask>(SolverCall(name(), shape, precision), backend);
  }

 private:
  // Matrices are square unless both sizes are given.
  static Shape completed(const std::string& name, const Shape& sizes) {
    const bool has_m = !name.starts_with("getri");
    const auto n = value_or(sizes, "n", has_m ? value_or(sizes, "m", usual_size) : usual_size);
    const auto m = has_m ? value_or(sizes, "m", n) : n;
    const double filling = usual_elements / static_cast<double>(m) / static_cast<double>(n);
    const auto batch = static_cast<std::int64_t>(std::clamp(filling, 1.0, largest_usual_batch));
    Shape all{{"n", n}, {"batch_count", value_or(sizes, "batch_count", batch)}};
    if (has_m) all["m"] = m;
    return all;
  }

  [[nodiscard]] SolverCall call_of(const Problem& problem) const {
    return {name(), problem.arguments, problem.precision};
  }
};

template <std::size_t Index>
const NativeKernel& solver() {
  static const std::array<std::pair<const char*, const char*>, 5> all{
      {{"getrf", "The native LU factorisation of a batch, with partial pivoting"},
       {"getrf_npvt", "The same without pivoting"},
       {"getri", "The native inversion of a batch, from getrf's factors"},
       {"getri_npvt", "The same without pivoting"},
       {"geqrf", "The native QR factorisation of a batch"}}};
  static const BatchedSolver kernel(all[Index].first, all[Index].second);
  return kernel;
}

const std::array<RegisteredNative, 5> registered_solvers{
    {{20, solver<0>}, {30, solver<1>}, {40, solver<2>}, {50, solver<3>}, {60, solver<4>}}};

}  // namespace
}  // namespace tuner::kernels::native
