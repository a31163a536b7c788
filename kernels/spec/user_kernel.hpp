// A user's kernel, ready to be tuned: its KernelSpec and its data, in files that workers can read.
// It never changes, and lives as long as a Problem holds it.
#pragma once

#include <filesystem>

#include "kernels/kernel.hpp"
#include "kernels/spec/checks/reference.hpp"
#include "tuner/core/descriptor.hpp"
#include "tuner/core/entry.hpp"

namespace tuner::kernels::spec {

// Whether the problem is a user's. sizes.hpp says what its arguments are.
bool is_source(const Problem& problem);

// The bytes of an argument before a run, and those expected after it. They are asked for one at a
// time, since each may be large.
struct ArgumentData {
  std::function<std::string(const KernelSpec&, std::size_t argument)> initial;
  std::function<std::string(const KernelSpec&, std::size_t argument, std::size_t elements)>
      expected;

  // All that the arguments and their comparison depend on, besides the named sizes. Without it,
  // their bytes count.
  std::function<std::string()> identity;

  // With KernelSpec::has_judge. It gets the compared arguments after a run, and gives their fault.
  std::function<std::string(const KernelSpec&, const std::vector<std::string>& outputs)> judge;
};

class UserKernel final : public Kernel, public std::enable_shared_from_this<UserKernel> {
 public:
  // There is a spec for each set of sizes, and some configuration must meet its conditions. Results
  // are stored with `path`.
  UserKernel(std::vector<KernelSpec> specs, const ArgumentData& data, std::filesystem::path path,
             std::optional<Entry> t1_file = std::nullopt);

  [[nodiscard]] Problem problem() const;
  [[nodiscard]] Software software() const;  // that its results are stored with
  [[nodiscard]] const KernelSpec& spec() const { return specs_.front(); }
  [[nodiscard]] const std::vector<KernelSpec>& specs() const { return specs_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::optional<Entry>& t1_file() const { return t1_file_; }  // has the Budget

  // Each condition holds at some size.
  [[nodiscard]] std::unique_ptr<ConstrainedSpace> space(const Device* device) const;

  // Runs the reference; see reference.hpp. plan() needs the result's checks.
  [[nodiscard]] Reference establish(const Problem& problem, const Device& device,
                                    Installation found, Runner& runner,
                                    const Limits& limits) const override;

  [[nodiscard]] bool takes(const Problem& problem) const override { return problem == problem_; }
  [[nodiscard]] const KernelInfo& info() const override { return info_; }
  [[nodiscard]] Shape arguments(const Shape& /*sizes*/) const override {
    return problem_.arguments;
  }
  [[nodiscard]] std::string remark(const Problem& problem) const override;
  [[nodiscard]] Footprint footprint(const Problem& /*problem*/) const override {
    return footprint_;
  }
  [[nodiscard]] Work work(const Problem& problem) const override;
  [[nodiscard]] Plan plan(const Problem& problem, const Device& device,
                          const Configuration& current) const override;
  [[nodiscard]] std::unique_ptr<Executor> make_executor(const Problem& problem,
                                                        const Backend& backend) const override;

 private:
  void attach(const KernelSpec& spec, const std::string& role, const std::string& content);
  // Returns their part of the identity.
  std::string attach_arguments(const KernelSpec& spec, const ArgumentData& data);
  [[nodiscard]] const KernelSpec& spec_at(const Shape& shape) const;
  [[nodiscard]] std::string verdict(const Shape& shape) const;
  [[nodiscard]] bool can_serve(const Configuration& set, const Shape& shape) const;
  [[nodiscard]] Configuration baseline_at_all_sizes(const std::vector<Reference>& references) const;

  std::vector<KernelSpec> specs_;
  std::filesystem::path path_;
  std::optional<Entry> t1_file_;
  decltype(ArgumentData::judge) judge_;
  KernelInfo info_;
  Problem problem_;
  Footprint footprint_;
  std::vector<Descriptor> attached_;
};

}  // namespace tuner::kernels::spec
