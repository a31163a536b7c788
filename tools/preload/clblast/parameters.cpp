// The wrappers of the functions with which a program reads and sets parameters, and clears caches.
#include "tools/preload/clblast/wrapper.hpp"

namespace {

using tuner::preload::InterceptedCall;
using tuner::preload::Kind;
using tuner::preload::pass_on;

InterceptedCall caught(Kind kind, cl_device_id device, const char* table, auto precision) {
  InterceptedCall about{.kind = kind, .device = device, .table = table};
  about.call.precision = static_cast<int>(precision);
  return about;
}

}  // namespace

clblast::StatusCode clblast::RetrieveParameters(
    cl_device_id device, const std::string& kernel_name, Precision precision,
    std::unordered_map<std::string, size_t>& parameters) {
  return pass_on<&RetrieveParameters>(caught(Kind::question, device, nullptr, precision), device,
                                      kernel_name, precision, parameters);
}

clblast::StatusCode clblast::OverrideParameters(
    cl_device_id device, const std::string& kernel_name, Precision precision,
    const std::unordered_map<std::string, size_t>& parameters) {
  return pass_on<&OverrideParameters>(
      caught(Kind::override, device, kernel_name.c_str(), precision), device, kernel_name,
      precision, parameters);
}

CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char* kernel_name,
                                            CLBlastPrecision precision, size_t num_parameters,
                                            const char** parameters_names,
                                            const size_t* parameters_values) {
  return pass_on<&CLBlastOverrideParameters>(caught(Kind::override, device, kernel_name, precision),
                                             device, kernel_name, precision, num_parameters,
                                             parameters_names, parameters_values);
}

clblast::StatusCode clblast::ClearCache() {
  return pass_on<&ClearCache>({.kind = Kind::clearance});
}

CLBlastStatusCode CLBlastClearCache() {
  return pass_on<&CLBlastClearCache>({.kind = Kind::clearance});
}
