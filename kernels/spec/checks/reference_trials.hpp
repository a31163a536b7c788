// In the parent: has the reference run on sets of inputs, and keeps what those runs have shown.
#pragma once

#include "kernels/spec/checks/expected_outputs.hpp"
#include "kernels/spec/checks/inputs.hpp"
#include "tuner/core/device.hpp"
#include "tuner/job/runner.hpp"
#include "tuner/space/space.hpp"

namespace tuner::kernels::spec {

struct ReferenceSearch {
  const KernelSpec& spec;
  const Problem& problem;
  const Space& space;
  const Device& device;
  Runner& runner;
  Limits limits;
  std::map<std::string, std::string> files;  // the attachments at the spec's sizes
};

// For a run of the reference, whose outputs are kept in the problem's attachments.
Request reference_request(const ReferenceSearch& search, const Configuration& configuration,
                          InputSet set = {});

class ReferenceTrials {
 public:
  // `on_file` is the reference's run on the file's inputs.
  ReferenceTrials(const ReferenceSearch& search, const Trial& on_file);

  // Side by side, so the sets must differ in their attachments.
  std::vector<Trial> run(const std::vector<InputSet>& sets);
  Trial run(const InputSet& set) { return run(std::vector{set}).front(); }
  bool reference_passes(const InputSet& set) { return !is_failure(run(set).status); }

  [[nodiscard]] ExpectedOutputs outputs_on(const InputSet& set) const;  // which it has passed

  // In any run so far. It is not known of an argument that is not compared.
  [[nodiscard]] bool has_changed(std::size_t argument) const { return has_changed_[argument]; }

  [[nodiscard]] const std::vector<Argument>& arguments() const { return search_.spec.arguments; }
  [[nodiscard]] const Layout& layout(std::size_t argument) const { return layouts_[argument]; }
  [[nodiscard]] std::size_t bytes_in(std::size_t argument) const;  // 0 unless it is a vector

  // Of vectors, as the file fills them.
  [[nodiscard]] double first_value(std::size_t argument) const;
  [[nodiscard]] bool is_constant(std::size_t argument) const;
  [[nodiscard]] bool have_same_data(std::size_t one, std::size_t other) const;

  // What one more set of inputs adds to a trial, and how much all of them may add.
  [[nodiscard]] double pass_s() const { return pass_s_; }
  [[nodiscard]] double spare_s() const;

 private:
  void note_changes(const InputSet& set);

  const ReferenceSearch& search_;
  Configuration reference_;
  std::vector<Layout> layouts_;
  Limits limits_;
  double pass_s_;
  double build_s_;
  std::vector<bool> has_changed_;
};

}  // namespace tuner::kernels::spec
