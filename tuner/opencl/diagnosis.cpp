#include "tuner/opencl/diagnosis.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "tuner/text.hpp"

namespace tuner::opencl {
namespace {

constexpr const char* nvidia_library = "libnvidia-opencl.so.1";

struct GpuVendor {
  std::string_view pci_id;
  std::string_view name;
  std::string_view long_name;
  std::string_view driver;
};

constexpr std::array<GpuVendor, 2> gpu_vendors{{
    {"0x8086", "Intel", "Intel", "the package intel-opencl-icd"},
    {"0x1002", "AMD", "Advanced Micro Devices", "ROCm's OpenCL or the package mesa-opencl-icd"},
}};

bool has_gpu(const std::vector<Device>& devices, std::string_view vendor) {
  return std::ranges::any_of(devices, [&](const Device& device) {
    return device.type == "GPU" && lower_case(device.vendor).starts_with(lower_case(vendor));
  });
}

std::string render_node_hint(const GpuVendor& vendor, const std::filesystem::path& node) {
  if (access(node.c_str(), R_OK | W_OK) == 0) {
    return fmt::format("An {} GPU ({}) has no OpenCL driver. Install {}.", vendor.name,
                       node.string(), vendor.driver);
  }
  return fmt::format(
      "An {} GPU is present, but you have no access to {}. Join the group 'render' (sudo usermod "
      "-aG render $USER) and log in again, or pass the device to the container.",
      vendor.name, node.string());
}

void add_render_node_hints(const std::vector<Device>& devices, const std::filesystem::path& root,
                           std::vector<std::string>& hints) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(root / "sys/class/drm", absent)) {
    const auto name = entry.path().filename();
    if (!name.string().starts_with("renderD")) continue;
    std::string pci_id;
    std::ifstream(entry.path() / "device/vendor") >> pci_id;
    const auto* vendor = std::ranges::find(gpu_vendors, pci_id, &GpuVendor::pci_id);
    if (vendor != gpu_vendors.end() && !has_gpu(devices, vendor->name) &&
        !has_gpu(devices, vendor->long_name)) {
      hints.push_back(render_node_hint(*vendor, root / "dev/dri" / name));
    }
  }
}

}  // namespace

bool has_nvidia_library() { return dlopen(nvidia_library, RTLD_LAZY) != nullptr; }

std::vector<std::string> diagnose(const std::vector<Device>& devices,
                                  const Surroundings& surroundings) {
  std::vector<std::string> hints;
  if (surroundings.has_nvidia_library && !has_gpu(devices, "NVIDIA")) {
    hints.push_back(fmt::format(
        "NVIDIA's OpenCL library is installed but shows no GPU. Usually its ICD file is missing: "
        "write the line '{}' into /etc/OpenCL/vendors/nvidia.icd, or into DIR/nvidia.icd and set "
        "OCL_ICD_VENDORS=DIR.",
        nvidia_library));
  }
  add_render_node_hints(devices, surroundings.root, hints);
  for (const auto& platform : surroundings.empty_platforms) {
    hints.push_back(fmt::format(
        "The platform '{}' has no device: its driver finds no hardware that it supports.",
        platform));
  }
  if (devices.empty()) {
    hints.emplace_back("Install your GPU's OpenCL driver, or pocl-opencl-icd to use the CPU.");
  }
  return hints;
}

}  // namespace tuner::opencl
