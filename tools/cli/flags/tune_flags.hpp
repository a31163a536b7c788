// All flags of `tune`, which the commands that start it share.
#pragma once

#include "tools/app/tune/tune.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/flags/search_flags.hpp"
#include "tools/cli/flags/stock.hpp"

namespace tuner::cli {

struct TuneFlags {
  ProblemFlags problem;
  Text workload;
  Text most_sets;
  DeviceFlags device;
  SearchFlags search;
  CommonFlags common;
  IdleFlags idle;
  Text output;
  bool for_upstream = false;
  bool unrestricted = false;

  void declare(Flags& flags);

  [[nodiscard]] app::TuneRequest request() const;  // throws InputError

  // The arguments that give these flags, beginning with "tune".
  [[nodiscard]] Words words() const;
};

}  // namespace tuner::cli
