// The CLBlast that is loaded into this process.
#pragma once

#include <CL/cl.h>

#include <string>

#include "tuner/problem.hpp"
#include "tuner/workload.hpp"

namespace tuner::kernels::clblast {

// CLBlast has no version function, so the id is the loaded file's build ID.
Software identify_library();

// Parameters by the library's name for them, such as "Xgemm". They apply to the whole process.
struct ParameterTable {
  cl_device_id device = nullptr;
  Precision precision = Precision::f32;
  std::string name;

  [[nodiscard]] Configuration retrieve() const;
  void apply(const Configuration& configuration) const;
};

void clear_programs();

// For the status of a routine, which is one of OpenCL's or one of CLBlast's own.
std::string status_text(int status);

}  // namespace tuner::kernels::clblast
