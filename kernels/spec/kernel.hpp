// A user's kernel, as its T1 file and the files that this names were when it was opened.
#pragma once

#include <filesystem>

#include "kernels/kernel.hpp"
#include "kernels/spec/check_plan.hpp"
#include "kernels/spec/fill.hpp"
#include "tuner/core/descriptor.hpp"

namespace tuner::kernels::spec {

// Whether the name of a kernel, as typed, is that of a file.
bool names_a_file(const std::string& word);

// The problem's one argument is `source`, a fingerprint of all that its times and verdicts depend
// on.
bool is_source(const Problem& problem);

// A T1 file, and the sources, includes and data that it names, as far as they can be found today.
std::vector<std::filesystem::path> files_of(const std::filesystem::path& description);

class SourceKernel final : public Kernel {
 public:
  // It stays open until the program ends. Throws InputError.
  static const SourceKernel& open(const std::filesystem::path& path);

  // Among those that are open; null if none has this very problem.
  static const SourceKernel* of(const Problem& problem);

  // The same, or else that at `path` if it has not been edited since.
  static const SourceKernel* reopen(const Problem& problem, const std::filesystem::path& path);

  explicit SourceKernel(const std::filesystem::path& path);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Specification& specification() const { return specification_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::unique_ptr<ConstrainedSpace> space(const Device* device) const;

  // Must come before any trial, and before plan(); see reference.hpp.
  Installation establish(Runner& runner, const Device& device, const Limits& limits) const;

  [[nodiscard]] const KernelInfo& info() const override { return info_; }
  [[nodiscard]] Shape arguments(const Shape& /*sizes*/) const override {
    return problem_.arguments;
  }
  [[nodiscard]] std::string remark(const Problem& problem) const override;
  [[nodiscard]] Footprint footprint(const Problem& /*problem*/) const override {
    return footprint_;
  }
  [[nodiscard]] Work work(const Problem& /*problem*/) const override { return {}; }
  [[nodiscard]] Job plan(const Problem& problem, const Device& device,
                         const Configuration& current) const override;
  [[nodiscard]] std::unique_ptr<Executor> make_executor(const Problem& problem,
                                                        const opencl::Queue& queue) const override;

 private:
  void attach(const std::string& role, const std::string& content);
  std::string attach_program(const std::string& role, const Program& program);
  std::string attach_arguments();

  std::filesystem::path path_;
  std::string text_;
  Specification specification_;
  KernelInfo info_;
  Problem problem_;
  Footprint footprint_;
  std::vector<Descriptor> attached_;
  mutable CheckPlan checks_;  // from establish()
};

}  // namespace tuner::kernels::spec
