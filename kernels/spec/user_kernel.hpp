// A user's kernel, ready to be tuned: its KernelSpec and its data, in files that workers can read.
// It never changes, and lives as long as a Problem holds it.
#pragma once

#include <filesystem>

#include "kernels/kernel.hpp"
#include "kernels/spec/reference.hpp"
#include "tuner/core/descriptor.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

// Whether the problem is a user's. Its one argument is then `source`, a fingerprint of all that its
// times and verdicts depend on.
bool is_source(const Problem& problem);

// The bytes of an argument before a run, and those expected after it. They are asked for one at a
// time, since each may be large.
struct ArgumentData {
  std::function<std::string(std::size_t argument)> initial;
  std::function<std::string(std::size_t argument, std::size_t elements)> expected;
};

class UserKernel final : public Kernel, public std::enable_shared_from_this<UserKernel> {
 public:
  // Some configuration must meet the spec's conditions. Results are stored with `path`.
  UserKernel(KernelSpec spec, const ArgumentData& data, std::filesystem::path path,
             std::optional<Entry> t1_file = std::nullopt);

  [[nodiscard]] Problem problem() const;
  [[nodiscard]] const KernelSpec& spec() const { return spec_; }
  [[nodiscard]] const std::optional<Entry>& t1_file() const { return t1_file_; }  // has the Budget
  [[nodiscard]] std::unique_ptr<ConstrainedSpace> space(const Device* device) const;

  // Runs the reference, which must come before any trial; see reference.hpp. plan() needs the
  // result's checks as the problem's check_plan.
  [[nodiscard]] Reference establish(Runner& runner, const Device& device,
                                    const Limits& limits) const;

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
                                                        const Backend& backend) const override;

 private:
  void attach(const std::string& role, const std::string& content);
  std::string attach_arguments(const ArgumentData& data);  // returns their part of the identity

  KernelSpec spec_;
  std::filesystem::path path_;
  std::optional<Entry> t1_file_;
  KernelInfo info_;
  Problem problem_;
  Footprint footprint_;
  std::vector<Descriptor> attached_;
};

}  // namespace tuner::kernels::spec
