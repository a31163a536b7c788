#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "tuner/backend/opencl/api.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/backend/opencl/diagnosis.hpp"

namespace tuner::opencl {
namespace {

// From the extensions' specifications; older headers lack them.
constexpr cl_device_info device_uuid_khr = 0x106A;
constexpr cl_device_info board_name_amd = 0x4038;
constexpr cl_device_info capability_major_nv = 0x4000;
constexpr cl_device_info capability_minor_nv = 0x4001;

// Some drivers count NULs into a string.
template <typename Object>
std::string text(const Object& object, cl_uint query) {
  std::string value;
  object.getInfo(query, &value);
  return value.substr(0, value.find('\0'));
}

template <typename Number>
std::int64_t number(const cl::Device& device, cl_device_info query) {
  Number value = 0;
  device.getInfo(query, &value);
  return static_cast<std::int64_t>(value);
}

std::string type_name(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "GPU";
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "CPU";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "default";
}

void add_extension_fields(const cl::Device& handle, Device& device) {
  if (device.has_extension("cl_khr_device_uuid")) {
    std::array<unsigned char, 16> uuid{};
    clGetDeviceInfo(handle(), device_uuid_khr, uuid.size(), uuid.data(), nullptr);
    if (uuid != decltype(uuid){}) device.uuid = fmt::format("{:02x}", fmt::join(uuid, ""));
  }
  if (device.has_extension("cl_amd_device_attribute_query")) {
    device.board_name = text(handle, board_name_amd);
  }
  if (device.has_extension("cl_nv_device_attribute_query")) {
    device.nvidia_sm = fmt::format("SM{}.{}", number<cl_uint>(handle, capability_major_nv),
                                   number<cl_uint>(handle, capability_minor_nv));
  }
}

// A broken platform must not hide the others.
std::vector<cl::Device> devices_of(const cl::Platform& platform) {
  std::vector<cl::Device> devices;
  try {
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  } catch (const cl::Error&) {
    return {};
  }
  return devices;
}

std::vector<cl::Platform> platforms() {
  std::vector<cl::Platform> found;
  try {
    cl::Platform::get(&found);
  } catch (const cl::Error&) {
    return {};  // how the loader says that there is none
  }
  return found;
}

}  // namespace

Device describe(const Located& located, int index) {
  const auto& handle = located.device;
  const cl::Platform platform(handle.getInfo<CL_DEVICE_PLATFORM>());
  utsname machine{};
  uname(&machine);
  Device device{.index = index,
                .platform_index = located.platform_index,
                .index_in_platform = located.index_in_platform,
                .name = text(handle, CL_DEVICE_NAME),
                .vendor = text(handle, CL_DEVICE_VENDOR),
                .type = type_name(handle.getInfo<CL_DEVICE_TYPE>()),
                .c_version = text(handle, CL_DEVICE_OPENCL_C_VERSION),
                .extensions = text(handle, CL_DEVICE_EXTENSIONS),
                .host = machine.nodename,
                .platform = text(platform, CL_PLATFORM_NAME),
                .platform_vendor = text(platform, CL_PLATFORM_VENDOR),
                .platform_version = text(platform, CL_PLATFORM_VERSION),
                .driver = text(handle, CL_DRIVER_VERSION),
                .compute_units = number<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS),
                .clock_mhz = number<cl_uint>(handle, CL_DEVICE_MAX_CLOCK_FREQUENCY),
                .global_memory = number<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE),
                .max_allocation = number<cl_ulong>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                .local_memory = number<cl_ulong>(handle, CL_DEVICE_LOCAL_MEM_SIZE),
                .max_work_group_size = number<std::size_t>(handle, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                .float_vector_width = number<cl_uint>(handle, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)};
  for (const auto items : handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>()) {
    device.max_work_items.push_back(static_cast<std::int64_t>(items));
  }
  add_extension_fields(handle, device);
  return device;
}

std::vector<Located> all_devices() {
  std::vector<Located> found;
  int platform_index = 0;
  for (const auto& platform : platforms()) {
    int index = 0;
    for (auto& device : devices_of(platform)) {
      found.push_back({std::move(device), platform_index, index++});
    }
    ++platform_index;
  }
  std::ranges::stable_partition(found, [](const Located& located) {
    return type_name(located.device.getInfo<CL_DEVICE_TYPE>()) == "GPU";
  });
  return found;
}

Inventory take_inventory() {
  Inventory inventory;
  for (const auto& located : all_devices()) {
    inventory.devices.push_back(describe(located, static_cast<int>(inventory.devices.size())));
  }
  Surroundings surroundings{.has_nvidia_library = has_nvidia_library()};
  for (const auto& platform : platforms()) {
    if (devices_of(platform).empty()) {
      surroundings.empty_platforms.push_back(text(platform, CL_PLATFORM_NAME));
    }
  }
  inventory.hints = diagnose(inventory.devices, surroundings);
  return inventory;
}

}  // namespace tuner::opencl
