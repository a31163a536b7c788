// The CLBlast that is loaded into this process.
#pragma once

#include <CL/cl.h>

#include <string>

#include "tuner/core/problem.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::clblast {

Software identify_library();

// Throws std::runtime_error.
Configuration retrieve_parameters(cl_device_id device, Precision precision,
                                  const std::string& table);

// Parameters by the library's name for them, such as "Xgemm". They apply to the whole process, so
// this object puts back what it has changed, and drops the programs that were built meanwhile.
class ParameterTables {
 public:
  ParameterTables(cl_device_id device, Precision precision)
      : device_(device), precision_(precision) {}
  ParameterTables(const ParameterTables&) = delete;
  ParameterTables& operator=(const ParameterTables&) = delete;
  ~ParameterTables();

  const Configuration& original(const std::string& table);
  void apply(const std::string& table, const Configuration& configuration);

  // How long it takes to set a table, which is left as it is.
  double override_ms(const std::string& table);

 private:
  cl_device_id device_;
  Precision precision_;
  std::map<std::string, Configuration> originals_;
  std::map<std::string, Configuration> applied_;
};

void clear_programs();

// For the status of a routine, which is one of OpenCL's or one of CLBlast's own.
std::string status_text(int status);

}  // namespace tuner::kernels::clblast
