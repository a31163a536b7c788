#include "tuner/device.hpp"

#include "tuner/text.hpp"

namespace tuner {

bool Device::has_extension(const std::string& extension) const {
  return (" " + extensions + " ").find(" " + extension + " ") != std::string::npos;
}

std::string Device::missing_extension(Precision precision) const {
  if (scalar_bytes(precision) == sizeof(float)) return {};
  const std::string needed = precision == Precision::f16 ? "cl_khr_fp16" : "cl_khr_fp64";
  return has_extension(needed) ? "" : needed;
}

std::string Device::model() const {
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

std::string Device::hardware_id() const {
  const auto place = uuid.empty() ? std::to_string(index_in_platform) : uuid;
  return fingerprint(join({host, platform, model(), place}, "\n"));
}

std::string Device::id() const {
  return fingerprint(join({hardware_id(), name, platform_version, driver}, "\n"));
}

}  // namespace tuner
