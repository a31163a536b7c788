#include "tools/app/programs/captured_arguments.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "kernels/spec/elements.hpp"
#include "tuner/backend/image.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"

namespace tuner::app {
namespace {

using kernels::spec::built_in_type;

// A buffer of any other type is bytes, which the checks read as the kernel declares them.
Json type_keys(const Json& captured) {
  const auto declared = captured.at("type").get<std::string>();
  const auto bytes = captured.at("bytes").get<std::size_t>();
  const auto type = built_in_type(declared);
  if (captured.at("kind") == "value") {
    if (type && type->scalars == 1) return {{"Type", type->scalar_name()}};
    return {{"Type", "custom"}, {"TypeSize", bytes}};
  }
  if (!type || bytes % type->bytes() != 0) return {{"Type", "uint8"}, {"Size", bytes}};
  return {{"Type", type->scalar_name()}, {"Size", bytes / type->scalar_bytes}};
}

Json image_keys(const Json& captured) {
  // In the order of ImageFormat::order_names.
  constexpr std::array<cl_channel_order, 8> orders{CL_R,    CL_RG, CL_RGBA,      CL_BGRA,
                                                   CL_ARGB, CL_A,  CL_INTENSITY, CL_LUMINANCE};
  const std::map<cl_channel_type, std::pair<std::string, bool>> channels{
      {CL_UNORM_INT8, {"uchar", true}},     {CL_UNORM_INT16, {"ushort", true}},
      {CL_SNORM_INT8, {"char", true}},      {CL_SNORM_INT16, {"short", true}},
      {CL_UNSIGNED_INT8, {"uchar", false}}, {CL_UNSIGNED_INT16, {"ushort", false}},
      {CL_UNSIGNED_INT32, {"uint", false}}, {CL_SIGNED_INT8, {"char", false}},
      {CL_SIGNED_INT16, {"short", false}},  {CL_SIGNED_INT32, {"int", false}},
      {CL_HALF_FLOAT, {"half", false}},     {CL_FLOAT, {"float", false}}};
  const auto index_in = [](const auto& list, const auto& item) {
    return static_cast<std::size_t>(std::ranges::find(list, item) - list.begin());
  };
  const auto order = index_in(orders, captured.at("order").get<cl_channel_order>());
  const auto type = index_in(ImageFormat::type_names, captured.at("type").get<std::string>());
  const auto channel = channels.find(captured.at("channel").get<cl_channel_type>());
  if (order == orders.size() || type == ImageFormat::type_names.size() || channel == channels.end())
    throw JobError("T1 cannot describe the format of the image " +
                   captured.at("name").get<std::string>());
  const auto count = ImageFormat::channels_of_order.at(order);
  auto size = captured.at("region").get<std::vector<std::size_t>>();
  size.resize(ImageFormat::axes_of_type.at(type));
  return {{"MemoryType", "Image"},
          {"ImageType", captured.at("type")},
          {"Type", channel->second.first + (count > 1 ? std::to_string(count) : "")},
          {"Normalized", channel->second.second},
          {"ChannelOrder", ImageFormat::order_names.at(order)},
          {"Size", size}};
}

Json sampler_keys(const Json& captured) {
  return {{"MemoryType", "Sampler"},
          {"Addressing", Sampler::addressing_names.at(captured.at("addressing").get<std::size_t>() -
                                                      CL_ADDRESS_NONE)},
          {"Filter", captured.at("filter") == CL_FILTER_LINEAR ? "Linear" : "Nearest"},
          {"Normalized", captured.at("is_normalized")}};
}

}  // namespace

Json argument_entry(const Json& captured) {
  const auto& kind = captured.at("kind");
  Json entry{{"Name", captured.at("name")}};
  if (kind == "sampler" || kind == "image") {
    entry.update(kind == "image" ? image_keys(captured) : sampler_keys(captured));
    return entry;
  }
  const std::map<std::string, std::string> memory_types{
      {"value", "Scalar"}, {"local", "Local"}, {"buffer", "Vector"}};
  entry["MemoryType"] = memory_types.at(kind);
  entry.update(type_keys(captured));
  return entry;
}

std::string value_bytes(const Json& captured) {
  const auto bytes = captured.at("value").get<std::vector<std::uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

Json value_as_number(const Json& captured) {
  const auto type = built_in_type(captured.at("type").get<std::string>());
  if (!type || type->scalars > 1) return {};
  const auto bytes = value_bytes(captured);
  const double number = type->read(reinterpret_cast<const std::byte*>(bytes.data()));
  if (!(std::abs(number) < 0x1p53) || (number == 0 && std::signbit(number))) return {};
  return type->is_real() ? Json(number) : Json(static_cast<std::int64_t>(number));
}

}  // namespace tuner::app
