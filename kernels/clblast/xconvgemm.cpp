// The convolution of a batch of images with a bank of filters.
#include "kernels/clblast/library_kernel.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::clblast {
namespace {

Volume volume(const Sizes& size) {
  const double taps = size["channels"] * size["kernel_h"] * size["kernel_w"];
  const double patches =
      (size["height"] - size["kernel_h"] + 1) * (size["width"] - size["kernel_w"] + 1);
  const double results = size["batch_count"] * size["num_kernels"] * patches;
  const double pixels = size["batch_count"] * size["channels"] * size["height"] * size["width"];
  return {{pixels, size["num_kernels"] * taps, results}, 2 * results * taps};
}

class Xconvgemm final : public LibraryKernel {
 public:
  Xconvgemm()
      : LibraryKernel(
            {.info = {.name = "xconvgemm",
                      .summary = "Convolves a batch of images with a bank of filters",
                      .table = "Xconvgemm",
                      .precisions = {Precision::f16, Precision::f32, Precision::f64},
                      .default_arguments =
                          parse_assignments("channels=32 height=66 width=66 kernel_h=3 kernel_w=3 "
                                            "num_kernels=32 batch_count=16"),
                      .weight = 23,
                      .gpu_weight = 4},
             .call = "routine=convgemm",
             .kernel = "XconvgemmNormal",
             .volume = volume,
             // Whole tiles and broken ones, in each of the product's three dimensions.
             .shapes = {
                 "channels=1 height=1 width=1 kernel_h=1 kernel_w=1 num_kernels=1 batch_count=1",
                 "channels=32 height=15 width=19 kernel_h=3 kernel_w=2 num_kernels=131 "
                 "batch_count=2 border=1",
                 "channels=15 height=31 width=29 kernel_h=3 kernel_w=3 num_kernels=70 "
                 "batch_count=2 stride=2 dilation=2 offset=3 flip=1"}}) {}

  [[nodiscard]] Shape arguments(const Shape& sizes) const override {
    auto all = LibraryKernel::arguments(sizes);
    const Sizes size{all};
    if (size["kernel_h"] > size["height"] || size["kernel_w"] > size["width"]) {
      throw InputError("--kernelh and --kernelw may not exceed --height and --width");
    }
    return all;
  }
};

const Kernel& xconvgemm() {
  static const Xconvgemm kernel;
  return kernel;
}

const RegisteredKernel registered_xconvgemm(30, xconvgemm);

}  // namespace
}  // namespace tuner::kernels::clblast
