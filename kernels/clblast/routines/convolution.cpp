// Routines on images. A shape has channels, height, width, kernel_h and kernel_w, and may have
// border (of zeros), stride, dilation and flip (1 for a true convolution).
#include <algorithm>

#include "kernels/clblast/routines/dispatch.hpp"

namespace tuner::kernels::clblast {
namespace {

// A patch is what one placement of the filter covers, in all channels.
struct Patches {
  explicit Patches(const Script& s)
      : channels(s.size("channels")),
        height(s.size("height")),
        width(s.size("width")),
        kernel_h(s.size("kernel_h")),
        kernel_w(s.size("kernel_w")),
        border(s.count("border", 0)),
        stride(s.count("stride", 1)),
        dilation(s.count("dilation", 1)),
        flips(s.count("flip", 0) != 0) {}

  [[nodiscard]] std::size_t placements(std::size_t side, std::size_t kernel_side) const {
    return (side + 2 * border - dilation * (kernel_side - 1) - 1) / stride + 1;
  }
  [[nodiscard]] std::size_t count() const {
    return placements(height, kernel_h) * placements(width, kernel_w);
  }
  [[nodiscard]] std::size_t taps() const { return channels * kernel_h * kernel_w; }
  [[nodiscard]] std::size_t pixels() const { return channels * height * width; }

  // Calls visit(place, pixel) for each tap of each patch that is not on the border. `place` is in a
  // matrix with a row of all patches for each tap.
  void for_each(const auto& visit) const {
    const auto across = placements(width, kernel_w);
    const auto area = kernel_h * kernel_w;
    for (std::size_t tap = 0; tap < taps(); ++tap) {
      const auto within = flips ? area - 1 - tap % area : tap % area;
      for (std::size_t patch = 0, patches = count(); patch < patches; ++patch) {
        const auto y = patch / across * stride + within / kernel_w * dilation - border;  // may wrap
        const auto x = patch % across * stride + within % kernel_w * dilation - border;
        if (y < height && x < width)
          visit(tap * patches + patch, (tap / area * height + y) * width + x);
      }
    }
  }

  void call_with(Script& s, const std::string& kernel, auto routine, auto... rest) const {
    const auto mode = flips ? api::KernelMode::kConvolution : api::KernelMode::kCrossCorrelation;
    call(s, launching(s, {kernel + (flips ? "Flip" : "Normal")}), routine, mode, channels, height,
         width, kernel_h, kernel_w, border, border, stride, stride, dilation, dilation, rest...);
  }

  std::size_t channels;
  std::size_t height;
  std::size_t width;
  std::size_t kernel_h;
  std::size_t kernel_w;
  std::size_t border;
  std::size_t stride;
  std::size_t dilation;
  bool flips;
};

void im2col(Script& s) {
  const Patches patches(s);
  const auto image = s.vector("the image", patches.pixels());
  const auto columns = s.vector("the columns", patches.taps() * patches.count(), Use::written);
  patches.call_with(s, "Xim2colKernel", TUNER_ROUTINE(Im2col), Start{image}, Start{columns});
  std::fill_n(&columns.at(0), columns.rows, 0);
  patches.for_each(
      [&](std::size_t place, std::size_t pixel) { columns.at(place) = image.at(pixel); });
}

void col2im(Script& s) {
  const Patches patches(s);
  const auto columns = s.vector("the columns", patches.taps() * patches.count());
  const auto image = s.vector("the image", patches.pixels(), Use::updated);
  patches.call_with(s, "Xcol2imKernel", TUNER_ROUTINE(Col2im), Start{columns}, Start{image});
  patches.for_each(
      [&](std::size_t place, std::size_t pixel) { image.at(pixel) += columns.at(place); });
}

// Real precisions only. The default size has 600 million terms, so this keeps to plain floats.
void convgemm(Script& s) {
  const Patches patches(s);
  const auto filters = s.size("num_kernels");
  const auto batches = s.size("batch_count");
  const auto count = patches.count();
  s.expect_sums_of(patches.taps());
  const auto images = s.vector("the images", batches * patches.pixels());
  const auto weights = s.vector("the filters", filters * patches.taps());
  const auto result = s.vector("result", batches * filters * count, Use::written);
  patches.call_with(s, "Xconvgemm", TUNER_ROUTINE_IF(ComplexElement<T>, nullptr, &api::Convgemm<T>),
                    filters, batches, Start{images}, Start{weights}, Start{result});

  std::vector<float> columns(patches.taps() * count);
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const Number* image = &images.at(batch * patches.pixels());
    patches.for_each(
        [&](std::size_t place, std::size_t pixel) { columns[place] = image[pixel].real(); });
    for (std::size_t filter = 0; filter < filters; ++filter) {
      std::vector<float> sums(count);
      for (std::size_t tap = 0; tap < patches.taps(); ++tap) {
        const float weight = weights.at(filter * patches.taps() + tap).real();
        for (std::size_t i = 0; i < count; ++i) sums[i] += weight * columns[tap * count + i];
      }
      std::ranges::copy(sums, &result.at((batch * filters + filter) * count));
    }
  }
}

}  // namespace

Routines convolution() { return {{"im2col", im2col}, {"col2im", col2im}, {"convgemm", convgemm}}; }

}  // namespace tuner::kernels::clblast
