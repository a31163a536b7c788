// CLBlast's own tables hold one direct kernel, one indirect one and one threshold. They are chosen
// together, from a final in which each set took all calls down one path. Nothing here touches a
// device.
#pragma once

#include <map>

#include "tuner/core/threshold.hpp"
#include "tuner/job/job.hpp"

namespace tuner::kernels::calls {

// A null finalist stands for the library's parameters.
struct GemmSingle {
  const Finalist* direct = nullptr;
  const Finalist* indirect = nullptr;
  std::int64_t threshold = 0;

  // Takes the place of `indirect` where the threshold may not fall, and only allowed sets may go.
  const Finalist* restricted = nullptr;

  // Its first set is the three together. A second is the restricted one, if that differs.
  DispatchTable table;
  std::vector<PathTiming> ladder;
};

// The best over the job's shapes that loses at none. `plain_ms` has the finalists' times without
// kept scratch memory. `allows` takes Xgemm's values; if it is empty, there is no restriction.
GemmSingle choose_gemm_single(const Job& job, const std::vector<Finalist>& finalists,
                              const std::map<Configuration, Costs>& plain_ms,
                              const SetFilter& allows);

}  // namespace tuner::kernels::calls
