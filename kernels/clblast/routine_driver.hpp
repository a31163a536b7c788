// Builds and times calls of CLBlast's routines, whichever they are, with as much of the hooks as a
// request's fidelity allows.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tuner/opencl/queue.hpp"
#include "tuner/workload.hpp"

namespace tuner::kernels::clblast {

struct RoutineCall {
  std::function<int()> enqueue;   // returns the library's status
  std::string program;            // differs where the library's own key for the program does
  std::set<std::string> kernels;  // those that it may launch
  std::set<std::string> meant;    // it must launch one of these
};

class RoutineDriver {
 public:
  explicit RoutineDriver(const opencl::Queue& queue) : queue_(queue) {}

  // The parameters must be set. Both throw CandidateFailure.
  void build(const RoutineCall& call, Fidelity fidelity);
  Sample run(const RoutineCall& call, Fidelity fidelity);

 private:
  using Kernels = std::optional<std::set<std::string>>;  // all if absent

  int rehearse(const RoutineCall& call, const Kernels& keep);
  void forget_programs();

  const opencl::Queue& queue_;
  std::map<std::string, Kernels> compiled_;  // what the library's cache holds
};

}  // namespace tuner::kernels::clblast
