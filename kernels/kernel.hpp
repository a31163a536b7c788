// All that the commands know about something that can be tuned. To add a kernel, describe it in
// one source file, list it in catalogue.cpp, and give it a folder in configs/.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/device.hpp"
#include "tuner/tuning.hpp"

namespace tuner::opencl {
class Queue;
}

namespace tuner::kernels {

struct Footprint {
  double largest_bytes = 0;  // of one buffer
  double total_bytes = 0;
  bool is_addressable = true;  // by the kernel's 32-bit indices
};

// A fault of the library that some parameters bring out.
struct Defect {
  std::string text;
  bool in_every_release = false;
};

// What the follow-up of a finished search has to work with.
struct FollowUp {
  Runner& runner;
  Record& record;
  const Device& device;
  const Problem& problem;
  const Installation& installation;
  const TuningResult& result;
  double deadline_s = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string summary() const = 0;
  [[nodiscard]] virtual std::vector<Precision> precisions() const = 0;
  [[nodiscard]] virtual Shape default_arguments() const = 0;

  [[nodiscard]] virtual Footprint footprint(const Problem& problem) const = 0;
  [[nodiscard]] virtual double operations(const Problem& problem) const = 0;

  // Fills in the checks and the efforts.
  [[nodiscard]] virtual Job plan(const Problem& problem, const Device& device) const = 0;
  [[nodiscard]] virtual std::vector<Defect> defects(const Configuration& configuration) const = 0;

  // For a kernel that the library bypasses at small sizes.
  [[nodiscard]] virtual std::optional<Threshold> settle_threshold(const FollowUp& /*with*/) const {
    return std::nullopt;
  }

  // Called in a worker.
  [[nodiscard]] virtual std::unique_ptr<Workload> make_workload(
      const Problem& problem, const opencl::Queue& queue) const = 0;
};

}  // namespace tuner::kernels
