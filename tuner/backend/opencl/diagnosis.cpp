#include "tuner/backend/opencl/diagnosis.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "tuner/backend/opencl/icd.hpp"
#include "tuner/core/text.hpp"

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
    return fmt::format("No OpenCL driver shows the {} GPU ({}). It needs {}.", vendor.name,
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

constexpr const char* pocl_platform = "Portable Computing Language";

// PoCL shows no device if it cannot make this folder, and builds no kernel if it cannot write
// there.
std::string pocl_cache_hint() {
  std::filesystem::path folder = environment_value("POCL_CACHE_DIR");
  if (folder.empty()) {
    const auto home = environment_value("HOME");
    folder = environment_value("XDG_CACHE_HOME");
    if (folder.empty()) folder = home.empty() ? "/tmp" : home + "/.cache";
    folder /= "pocl";
    folder /= environment_value("POCL_KERNEL_CACHE") == "0" ? "uncached" : "kcache";
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) == 0) return "";
  return fmt::format(
      "PoCL cannot write to its cache folder {}: {}. Set POCL_CACHE_DIR to a folder that you can "
      "write to.",
      folder.string(), error ? error.message() : std::strerror(errno));
}

std::string empty_platform_hint(const std::string& platform) {
  const auto start = fmt::format("The platform '{}' has no device", platform);
  if (platform == "rusticl") {
    const auto enabled = environment_value("RUSTICL_ENABLE");
    return fmt::format(
        "{}: it uses only the Mesa drivers that RUSTICL_ENABLE names, which is {}. Set it to "
        "radeonsi for AMD, iris for Intel, or llvmpipe for the CPU.",
        start, enabled.empty() ? "not set" : "'" + enabled + "'");
  }
  if (platform == pocl_platform) {
    if (auto hint = pocl_cache_hint(); !hint.empty()) return hint;
    if (const auto wanted = environment_value("POCL_DEVICES"); !wanted.empty())
      return fmt::format("{}: POCL_DEVICES is '{}'. Unset it to use the CPU.", start, wanted);
  }
  return start + ": its driver finds no hardware that it supports.";
}

}  // namespace

bool has_nvidia_library() { return dlopen(nvidia_library, RTLD_LAZY) != nullptr; }

std::vector<std::string> diagnose(const std::vector<Device>& devices,
                                  const Surroundings& surroundings) {
  std::vector<std::string> hints;
  const auto drivers = listed_drivers(surroundings.root);
  for (const auto& driver : drivers) {
    if (!driver.fault.empty())
      hints.push_back(
          fmt::format("The driver of {} did not load: {}.", driver.origin, driver.fault));
  }
  const bool lists_nvidia = std::ranges::any_of(drivers, [](const IcdEntry& driver) {
    return driver.library.find("libnvidia-opencl") != std::string::npos;
  });
  if (surroundings.has_nvidia_library && !lists_nvidia && !has_gpu(devices, "NVIDIA")) {
    hints.push_back(fmt::format(
        "NVIDIA's OpenCL library is installed but shows no GPU. Usually its ICD file is missing: "
        "write the line '{}' into /etc/OpenCL/vendors/nvidia.icd, or into DIR/nvidia.icd and set "
        "OCL_ICD_VENDORS=DIR.",
        nvidia_library));
  }
  add_render_node_hints(devices, surroundings.root, hints);
  for (const auto& platform : surroundings.empty_platforms)
    hints.push_back(empty_platform_hint(platform));
  if (std::ranges::count(devices, pocl_platform, &Device::platform) > 0) {
    if (auto hint = pocl_cache_hint(); !hint.empty()) hints.push_back(std::move(hint));
  }
  if (devices.empty() && drivers.empty() && surroundings.empty_platforms.empty()) {
    hints.push_back(fmt::format(
        "No driver is listed in {}. Install your GPU's OpenCL driver, or pocl-opencl-icd to use "
        "the CPU.",
        driver_list(surroundings.root).string()));
  }
  return hints;
}

}  // namespace tuner::opencl
