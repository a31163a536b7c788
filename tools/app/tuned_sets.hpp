// The stored parameters of one kernel on one device, in memory, for a program to look up.
#pragma once

#include "db/result_index.hpp"

namespace tuner::app {

// It has only what was verified with this hardware and driver.
class TunedSets {
 public:
  // The precision is for the built-in kernels. Throws InputError.
  TunedSets(const std::filesystem::path& database, const Device& device, const std::string& kernel,
            Precision precision, const Shape& criterion = {});

  // Null if none is known to be right at these sizes. Without sizes it is the latest winner. Of a
  // user's kernel only one version counts: the latest, or else the latest that has this label (see
  // KernelInMemory).
  [[nodiscard]] const Configuration* at(const Shape& sizes, const std::string& label = "") const;

 private:
  struct Tuned {
    std::string version;
    std::optional<Configuration> winner;  // absent if it cannot be used
    std::map<Shape, Configuration> by_size;
    bool serves_all_sizes = false;
  };

  void add_users(const db::ResultIndex& index, const db::Winner& winner);
  void add_built_in(const db::ResultIndex& index, const db::Winner& winner);

  std::string kernel_;
  bool is_built_in_ = false;
  std::vector<Tuned> all_;  // the latest first
};

}  // namespace tuner::app
