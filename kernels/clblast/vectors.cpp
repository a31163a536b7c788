// The kernels of the level-1 routines.
#include "kernels/clblast/library_kernel.hpp"

namespace tuner::kernels::clblast {
namespace {

const Kernel& xaxpy() {
  // Every set's tile divides the first, so that a routine takes its fast kernel.
  const std::vector<std::string> shapes{"n=131072", "n=4099 offset=3 inc=2"};
  constexpr double builds = 1.5;  // a fast kernel and a general one
  static const LibraryKernel kernel(
      {.info = {.name = "xaxpy",
                .summary =
                    "Adds a multiple of one vector to another; also Copy, Scal, Swap and Had",
                .table = "Xaxpy",
                .default_arguments = parse_assignments("n=4194304")},
       .call = "routine=axpy",
       .kernel = "XaxpyFastest",
       .timing = Timing::only_kernel,
       .volume =
           [](const Sizes& size) {
             return Volume{{size["n"], size["n"]}, 2 * size["n"], 3 * size["n"]};
           },
       .shapes = {"n=1", "n=768", shapes[1]},
       .siblings = {{"copy", shapes, builds},
                    {"scal", shapes, builds},
                    {"swap", shapes, builds},
                    {"had", shapes, builds},
                    {"axpy_batched", {shapes[1]}}}});
  return kernel;
}

const Kernel& xdot() {
  const std::vector<std::string> sums{"n=4099 offset=3 inc=2"};
  const std::vector<std::string> searches{"n=70001 at=70000", "n=70001 at=33333", "n=5 at=0"};
  static const LibraryKernel kernel(
      {.info = {.name = "xdot",
                .summary = "Both stages of the dot product; also Nrm2, Asum and Amax",
                .table = "Xdot",
                .default_arguments = parse_assignments("n=2097152")},
       .call = "routine=dot",
       .kernel = "Xdot",
       .volume =
           [](const Sizes& size) {
             return Volume{{size["n"], size["n"]}, 2 * size["n"], 2 * size["n"]};
           },
       .shapes = {"n=1", sums[0]},
       .whole_builds = 1,
       .siblings = {{"dotc", sums, 1, is_complex},
                    {"nrm2", sums},
                    {"asum", sums},
                    {"sum", sums},
                    {"amax", searches},
                    {"amin", searches},
                    {"max", searches},
                    {"min", searches}}});
  return kernel;
}

const RegisteredKernel registered_xaxpy(80, xaxpy);
const RegisteredKernel registered_xdot(90, xdot);

}  // namespace
}  // namespace tuner::kernels::clblast
