// Xgemm, the kernel of Gemm's indirect path.
#include <algorithm>
#include <array>
#include <limits>

#include "kernels/clblast/gemm_threshold.hpp"
#include "kernels/clblast/gemm_workload.hpp"
#include "kernels/kernel.hpp"

namespace tuner::kernels {
namespace {

using Size = std::int64_t;

Shape sizes(Size m, Size n, Size k) { return {{"m", m}, {"n", n}, {"k", k}}; }

// Every layout and transpose meets a size that no tile divides, with and without offsets, gaps and
// beta. The larger sizes span several tiles, and differ in m and n both ways.
std::vector<Shape> awkward_shapes(Precision precision) {
  const std::vector<Shape> cycle{sizes(130, 293, 37), sizes(7, 13, 5), sizes(259, 67, 131)};
  const Shape loose{{"offset", Size{3}}, {"pad", Size{5}}, {"beta", -0.5}};
  const char* transposed = is_complex(precision) ? "C" : "T";
  std::vector<Shape> shapes{sizes(1, 1, 1), overlay(sizes(512, 256, 128), {{"beta", 1.5}})};
  for (const char* layout : {"col", "row"}) {
    for (const char* trans_a : {"N", transposed}) {
      for (const char* trans_b : {"N", "T"}) {
        const Shape call{{"layout", layout}, {"trans_a", trans_a}, {"trans_b", trans_b}};
        shapes.push_back(overlay(cycle[shapes.size() % cycle.size()], call));
        shapes.push_back(overlay(cycle[shapes.size() % cycle.size()], overlay(call, loose)));
      }
    }
  }
  shapes.emplace_back();  // the tuned size
  return shapes;
}

// Rounded up to 1, 2, 4 or 8, k = 17 is a multiple of no larger power of two.
std::vector<Shape> batched_shapes() {
  const Shape batch{{"batch", Size{2}}, {"beta", -0.5}};
  return {overlay(sizes(70, 33, 17), batch), overlay(sizes(33, 70, 24), batch)};
}

class Xgemm final : public Kernel {
 public:
  [[nodiscard]] std::string name() const override { return "xgemm"; }
  [[nodiscard]] std::string summary() const override {
    return "CLBlast's matrix product for large sizes (Gemm's indirect path)";
  }
  [[nodiscard]] std::vector<Precision> precisions() const override {
    return {all_precisions.begin(), all_precisions.end()};
  }
  [[nodiscard]] Shape default_arguments() const override { return sizes(1024, 1024, 1024); }

  [[nodiscard]] Footprint footprint(const Problem& problem) const override {
    const auto [m, n, k] = real_sizes(problem);
    const auto bytes = static_cast<double>(element_bytes(problem.precision));
    return {.largest_bytes = std::max({m * k, k * n, m * n}) * bytes,
            .total_bytes = (m * k + k * n + m * n) * bytes,
            .is_addressable = std::max({m * k, k * n, m * n}) <= std::numeric_limits<int>::max()};
  }

  [[nodiscard]] double operations(const Problem& problem) const override {
    const auto [m, n, k] = real_sizes(problem);
    return (is_complex(problem.precision) ? 8 : 2) * m * n * k;
  }

  // A CPU driver compiles each helper kernel at its first launch; a GPU's compiles them all at
  // once.
  [[nodiscard]] Job plan(const Problem& problem, const Device& device) const override {
    return {.problem = problem,
            .checks = {{.shapes = awkward_shapes(problem.precision)},
                       {.program = "batched",
                        .shapes = batched_shapes(),
                        .fidelity = Fidelity::reduced,
                        .is_sibling = true}},
            .verification = {.builds = device.is_cpu() ? 2.0 : 4.5},
            .afterwards = {.builds = device.is_cpu() ? 1.0 : 4.0, .turns = 8},
            .is_known_to_fail = [this](const Configuration& configuration) {
              return std::ranges::any_of(defects(configuration), &Defect::in_every_release);
            }};
  }

  [[nodiscard]] std::vector<Defect> defects(const Configuration& set) const override {
    const auto value = [&](const char* name) { return integer(set, name); };
    const auto divides_kwg = [&](const char* name) {
      return value(name) > 0 && value("KWG") % value(name) == 0;
    };
    std::vector<Defect> found;
    const bool is_oblong = value("GEMMK") == 1 && value("MWG") != value("NWG");
    if (is_oblong) {
      found.push_back(
          {"GEMMK=1 with MWG different from NWG gives wrong results in CLBlast before 1.6.3"});
    }
    if (is_oblong || !divides_kwg("VWM") || !divides_kwg("KREG")) {
      found.push_back({"batched Gemm gives wrong results with this set at some sizes", true});
    }
    return found;
  }

  [[nodiscard]] std::optional<Threshold> settle_threshold(const FollowUp& with) const override {
    return clblast::settle_gemm_threshold(with);
  }

  [[nodiscard]] std::unique_ptr<Workload> make_workload(const Problem& problem,
                                                        const opencl::Queue& queue) const override {
    return clblast::make_gemm_workload(problem, queue);
  }

 private:
  static std::array<double, 3> real_sizes(const Problem& problem) {
    const auto size = [&](const char* name) {
      return static_cast<double>(integer(problem.arguments, name));
    };
    return {size("m"), size("n"), size("k")};
  }
};

}  // namespace

const Kernel& xgemm() {
  static const Xgemm kernel;
  return kernel;
}

}  // namespace tuner::kernels
