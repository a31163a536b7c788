#include "db/formats/clblast_families.hpp"

#include <algorithm>
#include <map>

namespace tuner::db {
namespace {

constexpr const char* amd_extension = "cl_amd_device_attribute_query";

std::string renamed(const std::string& name, const std::map<std::string, std::string>& names) {
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

}  // namespace

const ClblastFamily* clblast_family(const std::string& name) {
  const std::vector<std::string> matrix{"m", "n", "alpha"};
  const std::vector<std::string> gemv{"m", "n", "alpha", "beta"};
  const std::vector<std::string> gemm{"m", "n", "k", "alpha", "beta"};
  static const std::vector<ClblastFamily> families{
      {"copy", {{"", "CopyMatrixFast"}}, matrix},
      {"pad", {{"", "CopyPadMatrix"}}, matrix},
      {"transpose", {{"", "TransposeMatrixFast"}}, matrix},
      {"padtranspose", {{"", "TransposePadMatrix"}}, matrix},
      {"xaxpy", {{"", "XaxpyFastest"}}, {"n", "alpha"}},
      {"xdot", {{"_1", "Xdot", "WGS1"}, {"_2", "XdotEpilogue", "WGS2"}}, {"n"}},
      {"xger", {{"", "Xger"}}, matrix},
      {"xgemv", {{"", "Xgemv"}}, gemv},
      {"xgemv_fast", {{"", "XgemvFast"}}, gemv},
      {"xgemv_fast_rot", {{"", "XgemvFastRot"}}, gemv},
      // CLBlast's routine tuner reads only the first file of these two.
      {"xgemm", {{"_1", "Xgemm"}}, gemm, {"_2", "_11", "_12"}},
      {"xgemm_direct", {{"_1", "XgemmDirectTN"}}, gemm, {"_2"}},
      {"xconvgemm",
       {{"", "XconvgemmNormal"}},
       {"channels", "height", "width", "kernel_h", "kernel_w", "num_kernels", "batch_count"}},
      {"invert", {{"", "TripleMatMul16Part1Lower"}}, {"n", "m", "k"}},
      {"gemm_routine", {{"", "gemm_kernel_selection"}}, {"from", "to", "step"}, {}, true},
      {"trsv_routine", {{"", "trsv_routine"}}, {"n"}, {}, true}};
  const auto found = std::ranges::find(families, name, &ClblastFamily::name);
  return found == families.end() ? nullptr : &*found;
}

ClblastDeviceNames clblast_names(const Device& device) {
  const bool is_amd = device.has_extension(amd_extension);
  std::string name = is_amd ? device.board_name : device.name;
  constexpr std::string_view pocl_prefix = "pthread-";
  if (const auto at = name.find(pocl_prefix); at != std::string::npos) {
    name.erase(at, pocl_prefix.size());
  }
  return {.vendor = renamed(device.vendor, {{"Intel(R) Corporation", "Intel"},
                                            {"GenuineIntel", "Intel"},
                                            {"Advanced Micro Devices, Inc.", "AMD"},
                                            {"NVIDIA Corporation", "NVIDIA"}}),
          .architecture = device.architecture(),
          .name = name};
}

Device with_clblast_names(Device device, const ClblastDeviceNames& names) {
  const bool is_amd = names.vendor == "AMD" && !names.architecture.empty();
  if (device.vendor.empty()) device.vendor = names.vendor;
  if (device.name.empty()) device.name = is_amd ? names.architecture : names.name;
  device.stated_architecture = names.architecture;
  if (is_amd) {
    device.extensions = amd_extension;
    device.board_name = names.name;
  } else if (names.vendor == "QUALCOMM") {
    device.c_version = names.architecture;
  } else {
    device.nvidia_sm = names.architecture;
  }
  return device;
}

}  // namespace tuner::db
