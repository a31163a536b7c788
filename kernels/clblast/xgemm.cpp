// The kernels of Gemm's two paths.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "kernels/clblast/gemm_checks.hpp"
#include "kernels/clblast/gemm_threshold.hpp"

namespace tuner::kernels::clblast {
namespace {

bool has_oblong_tile(const Configuration& set) {
  return size_in(set, "GEMMK") == 1 && size_in(set, "MWG") != size_in(set, "NWG");
}

// These decide at which sizes a set's defects show.
constexpr std::array tile_parameters{"GEMMK", "KREG", "KWG", "MWG", "NWG", "VWM"};

class Xgemm final : public LibraryKernel {
 public:
  Xgemm()
      : LibraryKernel(
            {.info = {.name = "xgemm",
                      .summary = "The matrix product for large sizes (Gemm's indirect path)",
                      .table = "Xgemm",
                      .default_arguments = parse_assignments("m=1024 n=1024 k=1024"),
                      .weight = 6},
             .call = "routine=gemm path=indirect",
             .volume = gemm_volume,
             .shapes = awkward_gemm_shapes(),
             .siblings = gemm_siblings("indirect")}) {}

  // A CPU driver compiles each helper kernel at its first launch; a GPU's compiles them all at
  // once.
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override {
    auto planned = LibraryKernel::plan(problem, device, current);
    planned.verification.builds = device.is_cpu() ? 2.0 : 4.5;
    planned.afterwards = {.builds = device.is_cpu() ? 1.0 : 4.0, .turns = 8};
    return planned;
  }

  [[nodiscard]] std::vector<Defect> defects(const Configuration& set) const override {
    const auto value = [&](const char* name) { return size_in(set, name); };
    std::vector<Defect> found;
    const bool is_oblong = has_oblong_tile(set);
    if (is_oblong) {
      found.push_back(
          {"GEMMK=1 with MWG different from NWG gives wrong results in CLBlast before 1.6.3",
           {"gemm"},
           {1, 6, 3}});
    }
    // It pads k to KWG, yet rounds the loop up to VWM and steps by KWG * KREG.
    if (is_oblong || value("KREG") > 1 || value("VWM") <= 0 || value("KWG") % value("VWM") != 0) {
      found.push_back({"batched Gemm gives wrong results with this set at some sizes",
                       {"gemmbatched", "gemmstridedbatched"}});
    }
    // This variant works on C transposed, and the kernel then skips the triangle that is wanted.
    if (value("GEMMK") == 1) {
      found.push_back({"Syrk, Herk, Syr2k and Her2k give wrong results with GEMMK=1 at large sizes",
                       {"syrk", "herk", "syr2k", "her2k"}});
    }
    const auto [smaller, larger] = std::minmax({value("MWG"), value("NWG")});
    if (smaller <= 0 || larger % smaller != 0) {
      found.push_back(
          {"Syrk, Herk, Syr2k and Her2k fail at some sizes unless MWG or NWG divides the other",
           {"syrk", "herk", "syr2k", "her2k"}});
    }
    return found;
  }

  [[nodiscard]] std::vector<Defect> new_defects(const Configuration& set,
                                                const Configuration& defaults) const override {
    const auto is_same = [&](const char* name) {
      return size_in(set, name) == size_in(defaults, name);
    };
    return std::ranges::all_of(tile_parameters, is_same) ? std::vector<Defect>() : defects(set);
  }

  // The fault shows in a matrix that is not copied: one of whole tiles, in the layout that the
  // variant of the kernel reads.
  [[nodiscard]] std::vector<std::string> restriction(const Configuration& defaults) const override {
    std::vector conditions{fmt::format("GEMMK == {}", size_in(defaults, "GEMMK"))};
    for (const char* side : {"MWG", "NWG", "KWG"})
      conditions.push_back(fmt::format("{} % {} == 0", side, size_in(defaults, side)));
    if (size_in(defaults, "GEMMK") == 0) return conditions;
    for (const char* name : tile_parameters)
      conditions.push_back(fmt::format("{} == {}", name, size_in(defaults, name)));
    return conditions;
  }

  [[nodiscard]] std::vector<Shape> fault_probe(const Configuration& defaults) const override {
    return strided_fault_shapes(defaults);
  }

  [[nodiscard]] std::optional<Threshold> settle_threshold(
      const KernelContext& with, const Configuration& winner) const override {
    return settle_gemm_threshold(with, winner);
  }
};

const Kernel& xgemm() {
  static const Xgemm kernel;
  return kernel;
}

const Kernel& xgemm_direct() {
  static const LibraryKernel kernel(
      {.info = {.name = "xgemm_direct",
                .summary = "The matrix product for small sizes (Gemm's direct path)",
                .table = "XgemmDirect",
                .default_arguments = parse_assignments("m=256 n=256 k=256"),
                .weight = 28,
                .gpu_weight = 19},
       .call = "routine=gemm path=direct layout=row",
       .kernel = "XgemmDirectTN",
       .timing = Timing::only_kernel,
       .volume = gemm_volume,
       .shapes = awkward_gemm_shapes(),
       .whole_builds = 4.5,
       .siblings = gemm_siblings("direct")});
  return kernel;
}

const RegisteredKernel registered_xgemm(10, xgemm);
const RegisteredKernel registered_xgemm_direct(20, xgemm_direct);

}  // namespace
}  // namespace tuner::kernels::clblast
