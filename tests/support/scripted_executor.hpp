// An executor for real worker processes, whose candidates misbehave as their parameter DOES says.
// MS is how long a run takes. The problem's argument `folder` holds what outlives a worker.
#pragma once

#include "tests/support/scratch.hpp"
#include "tuner/process/pool.hpp"

namespace tests {

inline constexpr const char* scripted_worker_flag = "--scripted-worker";

[[noreturn]] void serve_scripted();

struct ScriptedPool {
  explicit ScriptedPool(int workers, const std::string& device_type = "GPU",
                        tuner::StopToken stop = {});

  [[nodiscard]] tuner::Request request(const std::string& does, std::int64_t ms = 1) const;
  tuner::Trial run(const tuner::Request& request) { return run_all(pool, {request}).front(); }

  Scratch folder;
  tuner::Device device;
  tuner::Problem problem;
  tuner::WorkerPool pool;
};

}  // namespace tests
