// Builds and times calls of CLBlast's routines, whichever they are, with as much of the hooks as a
// request's build mode allows.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/clblast/build_modes.hpp"
#include "tuner/backend/opencl/backend.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::clblast {

// Which part of a call counts as its time. `meant` is that of the RoutineCall.
enum class Timing {
  all_kernels,
  only_kernel,         // as all_kernels, but only the `meant` kernel is compiled
  one_of_its_kernels,  // only the `meant` kernel counts, on both clocks
  whole_call,          // there is no time on the device's clock
};

struct RoutineCall {
  std::function<int()> enqueue;       // returns the library's status
  std::vector<std::string> programs;  // keys that mirror those of CLBlast's program cache
  std::set<std::string> kernels;      // those that it may launch
  std::set<std::string> meant;        // it must launch one of these, if there are any
  Timing timing = Timing::all_kernels;
};

class RoutineDriver {
 public:
  explicit RoutineDriver(const opencl::Backend& backend) : backend_(backend) {}
  RoutineDriver(const RoutineDriver&) = delete;
  RoutineDriver& operator=(const RoutineDriver&) = delete;
  ~RoutineDriver();

  // The parameters must be set. Both throw CandidateFailure.
  void build(const RoutineCall& call, const std::string& mode);
  Sample run(const RoutineCall& call, const std::string& mode);

  void forget_programs();

 private:
  using Kernels = std::optional<std::set<std::string>>;  // all if absent

  void clear_library();
  int rehearse(const RoutineCall& call, const Kernels& keep);

  const opencl::Backend& backend_;
  std::map<std::string, Kernels> compiled_;  // what the library's cache holds
};

}  // namespace tuner::kernels::clblast
