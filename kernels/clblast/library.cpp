#include "kernels/clblast/library.hpp"

#include <clblast.h>
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "kernels/clblast/loaded_file.hpp"
#include "tuner/backend/opencl/backend.hpp"

namespace tuner::kernels::clblast {
namespace {

void require(::clblast::StatusCode status, const std::string& action) {
  if (status != ::clblast::StatusCode::kSuccess) {
    throw std::runtime_error(action + " failed: " + status_text(static_cast<int>(status)));
  }
}

}  // namespace

Software identify_library() {
  return identify(file_holding(dlsym(RTLD_DEFAULT, "CLBlastClearCache")));
}

Configuration retrieve_parameters(cl_device_id device, Precision precision,
                                  const std::string& table) {
  std::unordered_map<std::string, std::size_t> parameters;
  require(::clblast::RetrieveParameters(device, table, ::clblast::Precision{number(precision)},
                                        parameters),
          "reading the parameters of " + table);
  Configuration configuration;
  for (const auto& [key, value] : parameters) configuration[key] = static_cast<std::int64_t>(value);
  return configuration;
}

ParameterTables::~ParameterTables() {
  try {
    for (const auto& [table, configuration] : originals_) apply(table, configuration);
    clear_programs();
  } catch (const std::exception&) {
    std::abort();  // the next workload of this process would not find the library as it was
  }
}

const Configuration& ParameterTables::original(const std::string& table) {
  if (const auto known = originals_.find(table); known != originals_.end()) return known->second;
  return originals_[table] = applied_[table] = retrieve_parameters(device_, precision_, table);
}

// The library copies its whole database for each override, so none is repeated.
void ParameterTables::apply(const std::string& table, const Configuration& configuration) {
  original(table);
  if (applied_[table] == configuration) return;
  std::unordered_map<std::string, std::size_t> parameters;
  for (const auto& [key, value] : configuration) {
    parameters[key] = static_cast<std::size_t>(integer(configuration, key));
  }
  require(::clblast::OverrideParameters(device_, table, ::clblast::Precision{number(precision_)},
                                        parameters),
          "setting the parameters of " + table);
  applied_[table] = configuration;
}

double ParameterTables::override_ms(const std::string& table) {
  original(table);
  const auto set = std::exchange(applied_[table], {});
  const auto began = std::chrono::steady_clock::now();
  apply(table, set);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
      .count();
}

void clear_programs() { require(::clblast::ClearCache(), "clearing the library's cache"); }

std::string status_text(int status) {
  using enum ::clblast::StatusCode;
  switch (::clblast::StatusCode{status}) {
    case kInvalidLocalMemUsage:
      return "too much local memory (-2046)";
    case kInvalidLocalThreadsTotal:
      return "the work-group is too large (-54)";
    case kInvalidLocalThreadsDim:
      return "the work-group's shape is not allowed (-55)";
    default:
      return opencl::status_text(status);
  }
}

}  // namespace tuner::kernels::clblast
