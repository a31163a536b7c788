// The fthe native kernels that copy, pad and transpose matrices, for Omatcopy and the level-3
// routines.
#include <cmath>

#include "kernels/clblast/library_kernel.hpp"

namespace tuner::kernels::clblast {
namespace {

// Where a call must multiply too, it does so with this set: it is quick to compile, right in every
// routine, and pads little.
constexpr const char* plainest_xgemm =
    "GEMMK=0 KREG=1 KWG=1 KWI=1 MDIMA=4 MDIMC=4 MWG=16 NDIMB=1 NDIMC=1 NWG=1 SA=0 SB=0 STRM=0 "
    "STRN=0 VWM=1 VWN=1";

constexpr double level_3_builds = 2;

Description copying(KernelInfo info, Description description) {
  description.info = std::move(info);
  description.info.default_arguments = parse_assignments("m=1024 n=1024");
  description.volume = [](const Sizes& size) {
    const double elements = size["m"] * size["n"];
    return Volume{.buffers = {elements, elements}, .moved = 2 * elements};
  };
  description.companions = {{"Xgemm", parse_assignments(plainest_xgemm)}};
  return description;
}

// The fast transpose takes only squares. Another shape is timed as one of about its area.
class Transpose final : public LibraryKernel {
 public:
  using LibraryKernel::LibraryKernel;

  [[nodiscard]] Shape timed_size(const Problem& problem) const override {
    const Sizes size{problem.arguments};
    if (size["m"] == size["n"]) return problem.arguments;
    constexpr std::int64_t grain = 32;
    const auto side = grain * std::llround(std::ceil(std::sqrt(size["m"] * size["n"]) / grain));
    return {{"m", std::int64_t{side}}, {"n", std::int64_t{side}}};
  }
};

const Kernel& copy_kernel() {
  const std::string image = "channels=3 height=19 width=37 kernel_h=3 kernel_w=2 border=1 offset=3";
  static const LibraryKernel kernel(
      copying({.name = "copy",
               .summary = "Copies a matrix whose sides fit its tiles",
               .table = "Copy",
               .stock_program = "copy_fast"},
              {.call = "routine=omatcopy",
               .kernel = "CopyMatrixFast",
               .timing = Timing::only_kernel,
               .shapes = {"m=1024 n=256 pad=16", "m=256 n=512 layout=row", "m=7 n=13"},
               .siblings = {{"syrk", {"n=256 k=3 beta=-1"}, level_3_builds},
                            {"im2col", {image}},
                            {"col2im", {image}}}}));
  return kernel;
}

const Kernel& pad_kernel() {
  const std::string loose = " offset=3 pad=5 beta=-1 path=indirect";
  static const LibraryKernel kernel(
      copying({.name = "pad",
               .summary = "Copies a matrix of any size, and pads it with zeros",
               .table = "Pad",
               .stock_program = "copy_pad"},
              {.call = "routine=padding_gemm path=indirect",
               .kernel = "CopyPadMatrix",
               .timing = Timing::one_of_its_kernels,
               .shapes = {"m=130 n=293", "m=7 n=13"},
               .whole_builds = 3,
               .siblings = {{"omatcopy", {"m=259 n=67 offset=3 pad=5", "m=1 n=1"}},
                            {"gemm",
                             {"m=70 n=33 k=17 batch=2 offset=3 pad=5 beta=-0.5 path=indirect"},
                             level_3_builds},
                            {"symm", {"m=70 n=33" + loose}, level_3_builds},
                            {"hemm", {"m=70 n=33" + loose}, level_3_builds, is_complex},
                            {"trmm", {"m=70 n=33" + loose}, level_3_builds},
                            {"syrk", {"n=70 k=17" + loose}, level_3_builds}}}));
  return kernel;
}

const Kernel& transpose_kernel() {
  static const Transpose kernel(copying(
      {.name = "transpose",
       .summary = "Transposes a square matrix whose side fits its tiles",
       .table = "Transpose",
       .stock_program = "transpose_fast"},
      {.call = "routine=omatcopy trans_a=T",
       .kernel = "TransposeMatrixFast",
       .timing = Timing::only_kernel,
       .shapes = {"m=768 n=768 pad=16", "m=256 n=256 layout=row", "m=7 n=13"},
       .siblings = {{"gemm", {"m=256 n=256 k=256 layout=col path=indirect"}, level_3_builds}}}));
  return kernel;
}

const Kernel& padtranspose_kernel() {
  const std::string loose = " offset=3 pad=5 layout=row path=indirect";
  static const LibraryKernel kernel(copying(
      {.name = "padtranspose",
       .summary = "Transposes a matrix of any size, and pads it with zeros",
       .table = "Padtranspose",
       .stock_program = "transpose_pad"},
      {.call = "routine=omatcopy trans_a=C",
       .kernel = "TransposePadMatrix",
       .timing = Timing::only_kernel,
       .shapes = {"m=130 n=293 offset=3 pad=5", "m=1 n=1", "m=259 n=67 trans_a=T layout=row"},
       .siblings = {{"gemm", {"m=70 n=33 k=17 batch=2 beta=-0.5" + loose}, level_3_builds},
                    {"syrk", {"n=70 k=17 beta=-1" + loose}, level_3_builds}}}));
  return kernel;
}

const RegisteredKernel registered_copy(40, copy_kernel);
const RegisteredKernel registered_pad(50, pad_kernel);
const RegisteredKernel registered_transpose(60, transpose_kernel);
const RegisteredKernel registered_padtranspose(70, padtranspose_kernel);

}  // namespace
}  // namespace tuner::kernels::clblast
