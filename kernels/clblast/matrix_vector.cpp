// The kernels of the level-2 routines.
#include <fmt/core.h>

#include "kernels/clblast/library_kernel.hpp"

namespace tuner::kernels::clblast {
namespace {

// Both triangles, in both layouts. `k` is the width of a band.
const std::vector<std::string> triangles{"n=131 k=7 offset=3 pad=5 inc=2 beta=-1",
                                         "n=70 k=40 triangle=upper layout=row beta=-1",
                                         "n=33 k=1 triangle=upper beta=-1"};

Description gemv_description(KernelInfo info, Description description) {
  description.info = std::move(info);
  description.info.default_arguments = parse_assignments("m=2048 n=2048");
  description.timing = Timing::only_kernel;
  description.volume = [](const Sizes& size) {
    const double m = size["m"];
    const double n = size["n"];
    return Volume{{m * n, m, n}, 2 * m * n, m * n + m + n};
  };
  description.siblings.push_back({"trsv", {"n=600", "n=300 layout=row"}, 2, is_not_half});
  return description;
}

const Kernel& xger() {
  static const LibraryKernel kernel(
      {.info =
           {.name = "xger",
            .summary =
                "Adds the outer product of two vectors to a matrix; also Syr, Her and their kin",
            .table = "Xger",
            .default_arguments = parse_assignments("m=1024 n=1024")},
       .call = "routine=ger",
       .kernel = "Xger",
       .volume =
           [](const Sizes& size) {
             const double m = size["m"];
             const double n = size["n"];
             return Volume{{m * n, m, n}, 2 * m * n, 2 * m * n + m + n};
           },
       .shapes = {"m=1 n=1", "m=130 n=293 offset=3 pad=5 inc=2", "m=259 n=67 layout=row"},
       .whole_builds = 1,
       .siblings = {{"gerc", {"m=70 n=33"}, 1, is_complex},
                    {"syr", triangles},
                    {"spr", triangles},
                    {"syr2", triangles},
                    {"spr2", triangles}}});
  return kernel;
}

const Kernel& xgemv() {
  static const LibraryKernel kernel(
      gemv_description({.name = "xgemv",
                        .summary = "A matrix times a vector, at any size and in any storage",
                        .table = "Xgemv",
                        .weight = 12,
                        .gpu_weight = 6},
                       {.call = "routine=gemv offset=1",
                        .kernel = "Xgemv",
                        .shapes = {"m=1 n=1", "m=130 n=1293 pad=5 inc=2 beta=-1",
                                   "m=259 n=67 layout=row", "m=259 n=67 trans_a=C"},
                        .whole_builds = 1,
                        .siblings = {{"gbmv", {"m=130 n=293 k=7 offset=3 pad=5 inc=2 beta=-1"}, 2},
                                     {"symv", triangles, 2},
                                     {"sbmv", triangles, 4},
                                     {"spmv", triangles, 2},
                                     {"trmv", triangles, 2},
                                     {"tbmv", triangles, 4},
                                     {"tpmv", triangles, 2}}}));
  return kernel;
}

// For each WGS2, a call that shows the defect below. Its rows suit any vector width.
std::vector<std::string> partial_tiles() {
  std::vector<std::string> shapes;
  for (int n = 3; n <= 3 * 256; n *= 2)
    shapes.push_back(fmt::format("m=1024 n={} pad={} layout=row trans_a=T", n, 16 - n % 16));
  return shapes;
}

class XgemvFast final : public LibraryKernel {
 public:
  using LibraryKernel::LibraryKernel;

  // The library requires whole tiles of m, but a transposed call launches n / WPT2 work-items.
  [[nodiscard]] std::vector<Defect> defects(const Configuration& set) const override {
    if (size_in(set, "WPT2") == 1) return {};
    return {{"row-major transposed Gemv fails or is wrong at some sizes unless WPT2=1", {"gemv"}}};
  }

  [[nodiscard]] std::vector<Defect> new_defects(const Configuration& set,
                                                const Configuration& defaults) const override {
    return overlay(defaults, set) == defaults ? std::vector<Defect>() : defects(set);
  }
};

const Kernel& xgemv_fast() {
  static const XgemvFast kernel(
      gemv_description({.name = "xgemv_fast",
                        .summary = "The same, for columns whose length fits its tiles",
                        .table = "XgemvFast",
                        .stock_program = "xgemv"},
                       {.call = "routine=gemv",
                        .kernel = "XgemvFast",
                        .shapes = {"m=2048 n=256 pad=16 inc=2 beta=-1",
                                   "m=1024 n=2048 layout=row trans_a=T", "m=7 n=13"},
                        .siblings = {{"gemv", partial_tiles(), 1}}}));
  return kernel;
}

const Kernel& xgemv_fast_rot() {
  static const LibraryKernel kernel(
      gemv_description({.name = "xgemv_fast_rot",
                        .summary = "The same, for rows",
                        .table = "XgemvFastRot",
                        .stock_program = "xgemv"},
                       {.call = "routine=gemv layout=row",
                        .kernel = "XgemvFastRot",
                        .shapes = {"m=2048 n=256 pad=16 inc=2 beta=-1",
                                   "m=2048 n=256 layout=col trans_a=T", "m=7 n=13"}}));
  return kernel;
}

const Kernel& trsv_routine() {
  static const LibraryKernel kernel(
      {.info = {.name = "trsv_routine",
                .summary = "The block size of the triangular solver Trsv",
                .table = "TrsvRoutine",
                .stock_program = "routine_xtrsv",
                .precisions = {Precision::f32, Precision::f64, Precision::c32, Precision::c64},
                .default_arguments = parse_assignments("n=1024"),
                .method = Method::whole_call_search,
                .prerequisites = {"xgemv", "xgemv_fast", "xgemv_fast_rot"}},
       .call = "routine=trsv layout=row",
       .kernel = "trsv_forward",
       .timing = Timing::whole_call,
       .volume =
           [](const Sizes& size) {
             return Volume{{size["n"] * size["n"], size["n"]}, size["n"] * size["n"]};
           },
       .shapes = {"n=1", triangles[0] + " layout=col", triangles[1],
                  "n=600 triangle=upper trans_a=C"}});
  return kernel;
}

const RegisteredKernel registered_xger(100, xger);
const RegisteredKernel registered_xgemv(110, xgemv);
const RegisteredKernel registered_xgemv_fast(120, xgemv_fast);
const RegisteredKernel registered_xgemv_fast_rot(130, xgemv_fast_rot);
const RegisteredKernel registered_trsv_routine(160, trsv_routine);

}  // namespace
}  // namespace tuner::kernels::clblast
