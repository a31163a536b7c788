// The library looks a device up by what clGetDeviceInfo says of it. So it is given a handle of
// ours, for which this program's own definition of that function answers from the stored
// description.
#include "kernels/clblast/defaults.hpp"

#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>

#include "kernels/clblast/library.hpp"

namespace tuner::kernels::clblast {
namespace {

using Answers = std::map<cl_device_info, std::string>;  // as bytes

thread_local const Answers* looked_up = nullptr;

std::string as_bytes(auto value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

Answers answers_for(const Device& device) {
  const std::map<std::string, cl_device_type> types{{"CPU", CL_DEVICE_TYPE_CPU},
                                                    {"GPU", CL_DEVICE_TYPE_GPU},
                                                    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR}};
  const auto architecture = device.architecture();
  cl_uint major = 0;
  cl_uint minor = 0;
  const bool is_nvidia = std::sscanf(architecture.c_str(), "SM%u.%u", &major, &minor) == 2;
  const bool is_amd = !device.board_name.empty();
  Answers answers{{CL_DEVICE_VENDOR, device.vendor},
                  {CL_DEVICE_NAME, is_amd ? architecture : device.name},
                  {CL_DEVICE_BOARD_NAME_AMD, device.board_name},
                  {CL_DEVICE_OPENCL_C_VERSION, architecture},
                  {CL_DEVICE_EXTENSIONS, is_amd ? "cl_amd_device_attribute_query" : ""}};
  if (is_nvidia) answers[CL_DEVICE_EXTENSIONS] = "cl_nv_device_attribute_query";
  for (auto& [query, text] : answers) text += '\0';
  answers[CL_DEVICE_PLATFORM] = as_bytes(std::uintptr_t{0});
  answers[CL_DEVICE_TYPE] =
      as_bytes(types.contains(device.type) ? types.at(device.type) : CL_DEVICE_TYPE_DEFAULT);
  answers[CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV] = as_bytes(major);
  answers[CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV] = as_bytes(minor);
  return answers;
}

}  // namespace

Configuration default_parameters(const Device& device, Precision precision,
                                 const std::string& table) {
  if (dlsym(RTLD_DEFAULT, "clGetDeviceInfo") != reinterpret_cast<void*>(&clGetDeviceInfo))
    throw std::runtime_error("only the tuner program can look up CLBlast's default parameters");
  static std::mutex mutex;
  static std::set<Answers> handles;  // the library remembers a device by its address
  const std::scoped_lock lock(mutex);
  looked_up = &*handles.insert(answers_for(device)).first;
  return retrieve_parameters(reinterpret_cast<cl_device_id>(const_cast<Answers*>(looked_up)),
                             precision, table);
}

}  // namespace tuner::kernels::clblast

// NOLINTNEXTLINE(readability-*)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t size, void* value,
                       size_t* size_returned) {
  const auto* const answers = tuner::kernels::clblast::looked_up;
  if (answers == nullptr || static_cast<const void*>(device) != answers) {
    static auto* const next =
        reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, __func__));
    return next(device, query, size, value, size_returned);
  }
  const auto answer = answers->find(query);
  if (answer == answers->end()) return CL_INVALID_VALUE;
  if (size_returned != nullptr) *size_returned = answer->second.size();
  if (value != nullptr) answer->second.copy(static_cast<char*>(value), size);
  return CL_SUCCESS;
}
