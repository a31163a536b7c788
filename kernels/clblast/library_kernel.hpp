// A kernel of the installed CLBlast, from a description.
#pragma once

#include <functional>
#include <string_view>

#include "kernels/clblast/executor.hpp"
#include "kernels/clblast/spread.hpp"
#include "kernels/clblast/volume.hpp"
#include "kernels/kernel.hpp"

namespace tuner::kernels::clblast {

// A routine that shares the kernel's parameters.
struct Sibling {
  std::string routine;  // empty for a change of the timed call
  std::vector<std::string> shapes;
  double builds = 1;  // its cost, in builds of the kernel itself
  bool (*exists)(Precision) = [](Precision) { return true; };
};

constexpr bool is_not_half(Precision precision) { return precision != Precision::f16; }

// A set from a file can be anything, so this is 1 unless the set has a whole number.
std::int64_t size_in(const Configuration& set, const char* name);

struct Description {
  KernelInfo info;
  std::string call;    // all of the timed call but its sizes
  std::string kernel;  // see TimedCall
  Timing timing = Timing::all_kernels;
  std::function<Volume(const Sizes&)> volume;

  // Changes of the timed call, at which a winner is checked with the library's unchanged source.
  std::vector<std::string> shapes;
  double whole_builds = 2;  // the cost of that
  std::vector<Sibling> siblings;

  std::map<std::string, Configuration> companions;
};

class LibraryKernel : public Kernel {
 public:
  explicit LibraryKernel(Description description) : description_(std::move(description)) {}

  [[nodiscard]] const KernelInfo& info() const override { return description_.info; }
  [[nodiscard]] bool takes(const Problem& problem) const override;
  [[nodiscard]] std::string remark(const Problem& problem) const override;
  [[nodiscard]] Footprint footprint(const Problem& problem) const override;
  [[nodiscard]] Work work(const Problem& problem) const override;
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override;
  [[nodiscard]] std::unique_ptr<Executor> make_executor(const Problem& problem,
                                                        const Backend& backend) const override;
  [[nodiscard]] std::vector<WeightedShape> spread(const Problem& /*problem*/,
                                                  const Device& device) const override {
    return spread_of(name(), device);
  }
  [[nodiscard]] TimedCall timed_call(const Problem& problem) const;

 private:
  Description description_;
};

}  // namespace tuner::kernels::clblast
