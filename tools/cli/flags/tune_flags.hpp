// All flags of `tune`, which the commands that start it share.
#pragma once

#include "tools/app/child.hpp"
#include "tools/cli/commands/tune_workload.hpp"
#include "tools/cli/flags/stock.hpp"

namespace tuner::cli {

struct TuneFlags {
  ProblemFlags problem;
  WorkloadFlags workload;
  DeviceFlags device;
  SearchFlags search;
  CommonFlags common;
  IdleFlags idle;
  Text output;
  bool for_upstream = false;
  bool unrestricted = false;

  void declare(Flags& flags);

  // Under --kernel gemm, a workload is only a list of that kernel's problems.
  [[nodiscard]] bool tunes_clblast_calls() const;

  [[nodiscard]] bool exports_unrestricted() const { return unrestricted || for_upstream; }

  struct Checked {
    std::vector<Problem> problems;
    SearchSettings settings;
  };

  // Throws InputError for all faults that need no device. A workload gives no problems.
  [[nodiscard]] Checked read(bool as_stock = false) const;

  // The arguments that give these flags, beginning with "tune".
  [[nodiscard]] Words words() const;
};

}  // namespace tuner::cli
