// Which stored parameters may be applied where the call is not known, as CLBlast's own tables and
// the header's tuner_apply do. A winner can send calls into a fault of the library that they do not
// meet under its defaults; see Kernel::restriction and Kernel::new_defects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/result_index.hpp"
#include "kernels/kernel.hpp"

namespace tuner::app {

// For a winner of one of CLBlast's kernels.
class SafeSets {
 public:
  // The defaults are those of the winner's run, or else the installed library's.
  SafeSets(const db::ResultIndex& index, const db::Winner& winner);

  [[nodiscard]] const Configuration& defaults() const { return defaults_; }

  // For a library without GemmStridedBatched's fault, only the sets' own defects count.
  void lift() { conditions_.clear(); }

  [[nodiscard]] bool allows(const Configuration& set) const;

  // The fastest that is allowed among the run's verified sets, or among another tuner's results.
  [[nodiscard]] std::optional<Standing> best() const;

  // Those that no release has mended, and that the defaults lack.
  [[nodiscard]] std::vector<kernels::Defect> lasting_defects(const Configuration& set) const;

  // Of the kernel's, which make a set wrong although it may pass a check; empty if there is none.
  [[nodiscard]] std::string broken_rule(const Configuration& set) const;

 private:
  const db::ResultIndex& index_;
  const db::Winner& winner_;
  const kernels::Kernel& kernel_;
  Configuration defaults_;
  std::vector<std::string> conditions_;
};

// Why a workload's sets are known to be wrong in the routines that they are for; empty if they are
// not.
std::string known_fault(const db::StoredTable& stored);

}  // namespace tuner::app
