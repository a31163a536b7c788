#include "tuner/core/device.hpp"

#include <cmath>

#include "tuner/core/text.hpp"

namespace tuner {
namespace {

std::string slot_of(const Device& device) {
  const auto place = device.uuid.empty() ? std::to_string(device.index_in_platform) : device.uuid;
  return join({device.platform, device.model(), place}, "\n");
}

// Tells machines apart whose devices have one name. A processor's memory is the machine's or the
// container's, and a result file, which has no platform, stands for its whole model.
std::string size_of(const Device& device) {
  if (device.platform.empty()) return {};
  auto units = std::to_string(device.compute_units);
  if (device.is_cpu() || !device.uuid.empty()) return units;
  constexpr double gib = 1 << 30;
  return units + " " + std::to_string(std::lround(static_cast<double>(device.global_memory) / gib));
}

}  // namespace

bool Device::supports(Language language) const {
  return language == Language::cuda ? !nvidia_sm.empty() : !platform_version.starts_with("CUDA");
}

int Device::capability() const {
  auto digits = nvidia_sm;
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return parse_number<int>(digits).value_or(0);
}

bool Device::has_extension(const std::string& extension) const {
  return (" " + extensions + " ").find(" " + extension + " ") != std::string::npos;
}

std::string Device::missing_extension(Precision precision) const {
  if (scalar_bytes(precision) == sizeof(float) || !supports(Language::opencl)) return {};
  const std::string needed = precision == Precision::f16 ? "cl_khr_fp16" : "cl_khr_fp64";
  return has_extension(needed) ? "" : needed;
}

std::string Device::architecture() const {
  if (!stated_architecture.empty()) return stated_architecture;
  if (vendor == "QUALCOMM" && type == "GPU") return trimmed(c_version);
  if (!has_extension("cl_amd_device_attribute_query")) return nvidia_sm;
  if (name == "gfx803") return "Fiji";
  return name == "gfx900" ? "Vega" : trimmed(name);
}

std::string Device::model_name() const {
  std::string model = board_name.empty() ? name : board_name;
  for (const std::string_view pocl_driver : {"pthread-", "cpu-"}) {
    if (model.starts_with(pocl_driver)) model.erase(0, pocl_driver.size());
  }
  // Mesa appends "(navi21, LLVM 15.0.6, DRM 3.49, 6.1.0)".
  const auto bracket = model.rfind(" (");
  if (bracket != std::string::npos && model.find('.', bracket) != std::string::npos) {
    model.erase(bracket);
  }
  return trimmed(model);
}

std::string Device::model() const {
  const auto family = architecture();
  return family.empty() ? model_name() : model_name() + " (" + family + ")";
}

bool Device::matches_model(const Device& other) const {
  if (model_name() != other.model_name()) return false;
  const auto ours = architecture();
  const auto theirs = other.architecture();
  return ours.empty() || theirs.empty() || ours == theirs;
}

std::string Device::hardware_id() const {
  return fingerprint(join({size_of(*this), slot_of(*this)}, "\n"));
}

bool Device::is_same_hardware(const Device& other) const {
  return slot_of(*this) == slot_of(other) &&
         (host == other.host || size_of(*this) == size_of(other));
}

std::string Device::id() const {
  return fingerprint(join({hardware_id(), name, platform_version, driver}, "\n"));
}

}  // namespace tuner
