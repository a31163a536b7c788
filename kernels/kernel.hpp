// All that the commands know about something that can be tuned. To add a kernel, describe and
// list it in one source file, and give it a folder in configs/.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/backend/backend.hpp"
#include "tuner/core/registry.hpp"
#include "tuner/core/result.hpp"
#include "tuner/core/threshold.hpp"
#include "tuner/job/job.hpp"

namespace tuner::kernels {

enum class Method {
  search,             // ranked by the events of its kernels
  whole_call_search,  // ranked by the host's clock
  sweep,              // see Kernel::sweep
};

struct KernelInfo {
  std::string name;
  std::string summary;
  std::string table;          // CLBlast's name for its parameters; empty unless it is CLBlast's
  std::string stock_program;  // without "clblast_tuner_"; empty if that is the name
  std::vector<Precision> precisions{all_precisions.begin(), all_precisions.end()};
  Shape default_arguments;
  Method method = Method::search;
  double weight = 1;                       // its claim on a shared budget
  std::optional<double> gpu_weight;        // if the weight differs on a GPU
  std::vector<std::string> prerequisites;  // kernels whose winners it is tuned with
  std::string folder;                      // in configs/; empty if that is the name

  [[nodiscard]] double weight_on(const Device& device) const {
    return device.is_cpu() ? weight : gpu_weight.value_or(weight);
  }
};

// What a job on a problem starts from.
struct Reference {
  Installation installation;
  std::shared_ptr<const spec::CheckPlan> checks;  // of a user's kernel, for Problem::check_plan
};

struct Footprint {
  double largest_bytes = 0;  // of one buffer
  double total_bytes = 0;
  bool is_addressable = true;  // by the kernel's 32-bit indices

  [[nodiscard]] bool fits(const Device& device) const {
    return largest_bytes < static_cast<double>(device.max_allocation) &&
           total_bytes < static_cast<double>(device.global_memory);
  }
};

Footprint footprint_of(const std::vector<double>& buffers, Precision precision);  // of elements

// What one call does, for rates. Only memory-bound kernels state `bytes`.
struct Work {
  double operations = 0;
  double bytes = 0;
  double items = 0;  // that a generator makes
};

// A fault of the library that some parameters bring out.
struct Defect {
  std::string text;
  std::vector<std::string> routines;  // that it shows in
  std::vector<int> mended_in;         // the release's numbers; empty if none has

  [[nodiscard]] bool in_every_release() const { return mended_in.empty(); }
};

// What a kernel's own measurements have to work with.
struct KernelContext {
  JobContext job;
  const Device& device;
  const Problem& problem;
  const Installation& installation;
  double deadline_s = 0;
};

// A kernel's part in the description of a job.
struct Plan {
  std::vector<Shape> trial_checks;
  std::vector<Check> checks;
  Exclusion exclusion = Part().exclusion;
  bool verifies_leaders = false;
  Effort verification;
  Effort afterwards;  // for its threshold

  // Of a problem that lists its own shapes, and gets a dispatch table.
  std::vector<WeightedShape> shapes;
  std::function<bool(const Configuration&, const Shape&)> can_serve = [](auto&&...) {
    return true;
  };
  int most_sets = 0;

  // The build mode in which a check is closest to a user's program, where that is not its own.
  std::optional<std::string> faithful_mode;

  // Those at the shapes that the set can serve.
  [[nodiscard]] std::vector<Check> checks_of(const Configuration& set) const;
};

struct Outcome {
  TuningResult result;
  std::optional<Threshold> threshold;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  [[nodiscard]] virtual const KernelInfo& info() const = 0;
  [[nodiscard]] const std::string& name() const { return info().name; }
  [[nodiscard]] bool is_clblasts() const { return !info().table.empty(); }

  // Whether it can run this problem of its name, which may come from a file.
  [[nodiscard]] virtual bool takes(const Problem& problem) const = 0;

  // Settles the baseline, and what the checks compare with, before any trial. `found` is what the
  // workers report.
  [[nodiscard]] virtual Reference establish(const Problem& /*problem*/, const Device& /*device*/,
                                            Installation found, Runner& /*runner*/,
                                            const Limits& /*limits*/) const {
    return {std::move(found)};
  }

  // A problem's arguments, from those of the user's sizes that it has. Throws InputError.
  [[nodiscard]] virtual Shape arguments(const Shape& sizes) const;

  // Differs from the arguments where the library would never launch the kernel at those.
  [[nodiscard]] virtual Shape timed_size(const Problem& problem) const { return problem.arguments; }

  // What its spaces' expressions may name of the problem.
  [[nodiscard]] virtual NamedValues constants(const Problem& problem) const {
    return timed_size(problem);
  }

  // That it needs in this precision, and the device lacks; mostly none.
  [[nodiscard]] virtual std::string missing_extension(Precision precision,
                                                      const Device& device) const {
    return device.missing_extension(precision);
  }

  // Why it cannot run there, apart from its precision and its size; mostly nothing.
  [[nodiscard]] virtual std::string obstacle(const Problem& /*problem*/,
                                             const Device& /*device*/) const {
    return {};
  }

  // What the user should know before reading this problem's results; mostly nothing.
  [[nodiscard]] virtual std::string remark(const Problem& /*problem*/) const { return {}; }

  [[nodiscard]] virtual Footprint footprint(const Problem& problem) const = 0;
  [[nodiscard]] virtual Work work(const Problem& problem) const = 0;

  [[nodiscard]] virtual Plan plan(const Problem& problem, const Device& device,
                                  const Configuration& current) const = 0;

  // What a job covers besides the problem's own size, if the user gives no sizes.
  [[nodiscard]] virtual std::vector<WeightedShape> spread(const Problem& /*problem*/,
                                                          const Device& /*device*/) const {
    return {};
  }

  [[nodiscard]] virtual std::vector<Defect> defects(const Configuration& /*set*/) const {
    return {};
  }

  // Those of a set's defects that make calls wrong which are right under the library's defaults.
  [[nodiscard]] virtual std::vector<Defect> new_defects(const Configuration& set,
                                                        const Configuration& /*defaults*/) const {
    return defects(set);
  }

  // Those of its new defects that no release has mended.
  [[nodiscard]] std::vector<Defect> lasting_defects(const Configuration& set,
                                                    const Configuration& defaults) const;

  // CLBlast's GemmStridedBatched is wrong for some calls, and the parameters decide for which. A
  // set that meets these conditions, written as a space's, breaks no call that the defaults get
  // right. Code that applies a set without knowing the calls must keep to them.
  [[nodiscard]] virtual std::vector<std::string> restriction(
      const Configuration& /*defaults*/) const {
    return {};
  }

  // Shapes that test for that fault: the defaults give wrong results there if the library has it.
  [[nodiscard]] virtual std::vector<Shape> fault_probe(const Configuration& /*defaults*/) const {
    return {};
  }

  // For a kernel that the library bypasses at small sizes.
  [[nodiscard]] virtual std::optional<Threshold> settle_threshold(
      const KernelContext& /*with*/, const Configuration& /*winner*/) const {
    return std::nullopt;
  }

  // Takes the place of a search, under Method::sweep. It times at most `steps` sizes.
  [[nodiscard]] virtual Outcome sweep(const KernelContext& /*with*/,
                                      std::optional<int> /*steps*/) const {
    throw std::logic_error(name() + " has no sweep");
  }

  // Called in a worker.
  [[nodiscard]] virtual std::unique_ptr<Executor> make_executor(const Problem& problem,
                                                                const Backend& backend) const = 0;
};

// Lists one of CLBlast's kernels. Place it after its prerequisites and after more important ones.
using RegisteredKernel = Registry<const Kernel& (*)()>;

// All listed kernels of a kind.
template <typename Kind>
std::vector<const Kernel*> made() {
  std::vector<const Kernel*> all;
  for (const auto make : Registry<const Kind& (*)()>::all()) all.push_back(&make());
  return all;
}

}  // namespace tuner::kernels
