// Images and samplers, in terms that no vendor's API shows through.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <memory>

namespace tuner {

struct ImageFormat {
  enum class Type { line, line_in_buffer, lines, plane, planes, volume };
  enum class Order { r, rg, rgba, bgra, argb, a, intensity, luminance };
  enum class Channel { real, integer, natural };

  // In the order of Type and of Order.
  static constexpr std::array type_names{"image1d_t", "image1d_buffer_t", "image1d_array_t",
                                         "image2d_t", "image2d_array_t",  "image3d_t"};
  static constexpr std::array<std::size_t, 6> axes_of_type{1, 1, 2, 2, 3, 3};
  static constexpr std::array order_names{"R",    "RG", "RGBA",      "BGRA",
                                          "ARGB", "A",  "Intensity", "Luminance"};
  static constexpr std::array<std::size_t, 8> channels_of_order{1, 2, 4, 4, 4, 1, 1, 1};

  [[nodiscard]] const char* type_name() const {
    return type_names.at(static_cast<std::size_t>(type));
  }

  [[nodiscard]] std::size_t bytes() const {
    return size[0] * size[1] * size[2] * channel_bytes *
           channels_of_order.at(static_cast<std::size_t>(order));
  }

  Type type = Type::plane;
  std::array<std::size_t, 3> size{1, 1, 1};  // an array's last axis counts its layers
  Order order = Order::rgba;
  Channel channel = Channel::real;
  std::size_t channel_bytes = 4;
  bool is_normalized = false;  // the kernel sees its integers as reals of at most 1
};

// Only the back end that made it knows what it points to.
struct Image {
  std::shared_ptr<void> handle;
  ImageFormat format;
};

struct Sampler {
  enum class Addressing { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

  static constexpr std::array addressing_names{"None", "ClampToEdge", "Clamp", "Repeat",
                                               "MirroredRepeat"};

  auto operator<=>(const Sampler&) const = default;

  Addressing addressing = Addressing::clamp_to_edge;
  bool is_normalized = false;  // its coordinates
  bool is_linear = false;
};

}  // namespace tuner
