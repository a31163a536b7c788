// CLBlast has a tuner and a table for kernels that no routine launches. Its tools expect their file
// all the same, so the current set is checked in Trsm, the one routine that reads the table.
#include "kernels/clblast/library_kernel.hpp"

namespace tuner::kernels::clblast {
namespace {

class Invert final : public LibraryKernel {
 public:
  Invert()
      : LibraryKernel(
            {.info = {.name = "invert",
                      .summary = "Has no effect on any routine; only its result file is made",
                      .table = "Invert",
                      .precisions = {Precision::f32, Precision::f64, Precision::c32,
                                     Precision::c64},
                      .default_arguments = parse_assignments("m=64 n=128 k=16"),
                      .weight = 0.5},
             .call = "routine=trsm path=direct",
             .kernel = "InvertDiagonalBlock",
             .timing = Timing::one_of_its_kernels,
             .volume =
                 [](const Sizes& size) {
                   return Volume{{size["m"] * size["m"], size["m"] * size["n"]}};
                 },
             .whole_builds = 0}) {}

  [[nodiscard]] std::string remark(const Problem& /*problem*/) const override {
    return "invert has no effect on any routine, so its default parameters stay; they are "
           "checked "
           "and stored, for the file that CLBlast's tools expect.";
  }

  // The set that stays is what the library has compiled all along.
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override {
    auto planned = LibraryKernel::plan(problem, device, current);
    planned.checks.front().build_mode = reduced;
    planned.exclusion = [current](const Configuration& set) {
      return set == current ? "" : "no routine launches these kernels";
    };
    return planned;
  }
};

const Kernel& invert_kernel() {
  static const Invert kernel;
  return kernel;
}

const RegisteredKernel registered_invert(140, invert_kernel);

}  // namespace
}  // namespace tuner::kernels::clblast
