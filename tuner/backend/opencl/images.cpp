// The back end's images and samplers.
#include <bit>

#include "tuner/backend/opencl/backend.hpp"

namespace tuner::opencl {
namespace {

using Type = ImageFormat::Type;

constexpr std::array<std::size_t, 3> image_origin{};

template <typename Enum, std::size_t count>
cl_uint constant_for(Enum value, const std::array<cl_uint, count>& constants) {
  return constants.at(static_cast<std::size_t>(value));
}

cl_channel_type channel_type_of(const ImageFormat& format) {
  const auto width = std::countr_zero(format.channel_bytes);
  const bool is_signed = format.channel == ImageFormat::Channel::integer;
  if (format.channel == ImageFormat::Channel::real) return width == 1 ? CL_HALF_FLOAT : CL_FLOAT;
  if (format.is_normalized) {
    return constant_for(width, is_signed ? std::array<cl_uint, 2>{CL_SNORM_INT8, CL_SNORM_INT16}
                                         : std::array<cl_uint, 2>{CL_UNORM_INT8, CL_UNORM_INT16});
  }
  return constant_for(
      width, is_signed
                 ? std::array<cl_uint, 3>{CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32}
                 : std::array<cl_uint, 3>{CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32});
}

}  // namespace

Image Backend::make_image(const ImageFormat& format, std::byte* memory) const {
  constexpr std::array<cl_uint, 6> types{CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                         CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
                                         CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};
  constexpr std::array<cl_uint, 8> orders{CL_R,    CL_RG, CL_RGBA,      CL_BGRA,
                                          CL_ARGB, CL_A,  CL_INTENSITY, CL_LUMINANCE};
  const cl_image_format pixel{constant_for(format.order, orders), channel_type_of(format)};
  const auto [width, height, depth] = format.size;
  cl_image_desc shape{.image_type = constant_for(format.type, types),
                      .image_width = width,
                      .image_height = format.type >= Type::plane ? height : 0,
                      .image_depth = format.type == Type::volume ? depth : 0};
  if (format.type == Type::lines) shape.image_array_size = height;
  if (format.type == Type::planes) shape.image_array_size = depth;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (memory != nullptr ? CL_MEM_USE_HOST_PTR : 0);
  const bool has_buffer = format.type == Type::line_in_buffer;
  cl_int status = CL_SUCCESS;
  if (has_buffer)
    shape.buffer = clCreateBuffer(context_.get(), flags, format.bytes(), memory, &status);
  require(status, "clCreateBuffer");
  const Owned<cl_mem, clReleaseMemObject> buffer(shape.buffer);  // the image holds it too
  auto* const image = clCreateImage(context_.get(), has_buffer ? CL_MEM_READ_WRITE : flags, &pixel,
                                    &shape, has_buffer ? nullptr : memory, &status);
  require(status, "clCreateImage");
  return {{image, clReleaseMemObject}, format};
}

void Backend::write(const Image& to, std::span<const std::byte> pixels) const {
  require(clEnqueueWriteImage(queue(), static_cast<cl_mem>(to.handle.get()), CL_TRUE,
                              image_origin.data(), to.format.size.data(), 0, 0, pixels.data(), 0,
                              nullptr, nullptr),
          "clEnqueueWriteImage");
  wait();
}

void Backend::read(const Image& from, std::span<std::byte> pixels) const {
  require(clEnqueueReadImage(queue(), static_cast<cl_mem>(from.handle.get()), CL_TRUE,
                             image_origin.data(), from.format.size.data(), 0, 0, pixels.data(), 0,
                             nullptr, nullptr),
          "clEnqueueReadImage");
}

cl_sampler Backend::sampler_for(const Sampler& sampler) const {
  constexpr std::array<cl_uint, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                         CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                         CL_ADDRESS_MIRRORED_REPEAT};
  auto& made = samplers_[sampler];
  cl_int status = CL_SUCCESS;
  if (!made) {
    made.reset(clCreateSampler(context_.get(), sampler.is_normalized ? CL_TRUE : CL_FALSE,
                               constant_for(sampler.addressing, modes),
                               sampler.is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status));
  }
  require(status, "clCreateSampler");
  return made.get();
}

}  // namespace tuner::opencl
