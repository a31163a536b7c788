#include "kernels/spec/checks/check_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "kernels/spec/checks/fill_choice.hpp"
#include "kernels/spec/checks/proof.hpp"
#include "kernels/spec/checks/rewrite.hpp"
#include "kernels/spec/checks/zero_choice.hpp"
#include "kernels/spec/declared_type.hpp"
#include "kernels/spec/program_text.hpp"
#include "tuner/core/files.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

// For the repeats that look for a race.
constexpr double repeating_s = 0.15;
constexpr int most_repeats = 100;

class CheckPlanner {
 public:
  CheckPlanner(const ReferenceSearch& search, const Trial& on_file)
      : search_(search),
        arguments_(search.spec.arguments),
        reference_(on_file.configuration),
        trials_(search, on_file) {}

  CheckPlan plan() && {
    if (search_.spec.has_judge) {
      warn("The kernel is checked only on the given inputs, since your function knows no others.");
    } else {
      warn_of_the_file();
      if (const auto random = choose_fills(trials_, plan_.warnings)) add_sets_like(*random);
      require_proof(search_.spec, trials_, sets_, plan_.warnings);
    }
    note_restored_buffers();
    schedule_sets();
    schedule_reversal();
    return std::move(plan_);
  }

 private:
  void warn(std::string text) { plan_.warnings.push_back(std::move(text)); }

  [[nodiscard]] Shape shape_of(const InputSet& set) const {
    return overlay(set.shape(), search_.spec.parameters.sizes);
  }

  void warn_of_the_file() {
    plan_.warnings =
        retyping_warnings(arguments_, read_whole_file(search_.files.at(attachment::types)));
    bool writes = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& argument = arguments_[i];
      if (argument.is_written && !argument.is_compared && !argument.is_passed_over)
        warn(argument.name + " is not compared, though it is not ReadOnly.");
      if (!argument.is_compared) continue;
      writes = writes || trials_.has_changed(i);
      if (argument.is_opaque && trials_.layout(i).members.front().type.scalar_bytes == 1)
        warn(argument.name + R"( is compared as bytes. To allow for rounding, name its numbers' )"
                             R"(types, as in "Fields": ["float", "int32"].)");
    }
    if (!writes)
      warn(
          "On the file's inputs the reference leaves the arguments as they were filled, so there a "
          "candidate that does nothing passes.");
  }

  // Whether a buffer of this type is held to what rounding explains.
  template <typename Real>
  [[nodiscard]] bool bounds_a() const {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& type = trials_.layout(i).members.front().type;
      if (trials_.has_changed(i) && type.is<Real>() && !arguments_[i].tolerance.applies_to(type))
        return true;
    }
    return false;
  }

  // Behind doubles, it shows whether the reference computes in float.
  [[nodiscard]] bool needs_promotion() const {
    const auto& spec = search_.spec;
    const auto& program = spec.reference ? *spec.reference : spec.program;
    return bounds_a<float>() ||
           (bounds_a<double>() && mentions_float(definition_lines(reference_) + program.source));
  }

  [[nodiscard]] std::optional<std::string> obstacle_to_promotion() const {
    const auto is_custom = [](const Argument& argument) {
      return argument.is_opaque || !argument.fields.empty();
    };
    if (!search_.device.missing_extension(Precision::f64).empty())
      return "the device has no doubles";
    if (std::ranges::any_of(arguments_, is_custom)) return "an argument has a custom type";
    for (const auto& argument : arguments_) {
      if (argument.image) return "an argument is an image";
      if (argument.type_parameter) return "an argument's type follows a parameter";
    }
    if (!may_be_promoted(search_.spec.program.source))
      return "the source depends on a float's bits";
    return std::nullopt;
  }

  void warn_of_no_promotion(const std::string& reason) {
    warn(fmt::format(
        "The check with float promoted to double is left out, since {}. So an error as small as a "
        "few terms of a long sum can pass.",
        reason));
  }

  // The targets of tiny values. If no update has shown, one may still hide in a buffer that is said
  // to be ReadWrite, or that had no extreme values.
  [[nodiscard]] std::string updated_buffers(const InputSet& random) const {
    std::string seen(arguments_.size(), '0');
    auto possible = seen;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared || !trials_.layout(i).has_reals() || !random.is_varied(i))
        continue;
      if (trials_.has_changed(i)) seen[i] = '1';
      if (arguments_[i].states_access || random.fill(i) != Fill::any_sign) possible[i] = '1';
    }
    return seen.find('1') != std::string::npos ? seen : possible;
  }

  // The most telling first.
  [[nodiscard]] std::vector<InputSet> plain_sets_like(const InputSet& random) const {
    auto tiny = random.with(Values::tiny);
    tiny.targets = updated_buffers(random);
    const auto zeros = shared_zeros(trials_, random);
    bool has_reals = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i)
      has_reals |= arguments_[i].is_compared && trials_.layout(i).has_reals();
    const bool has_exact_sums = has_reals && random.has(Fill::any_sign);
    std::vector<InputSet> sets;
    if (has_exact_sums) sets.push_back(random.with(Values::whole));
    sets.push_back(random.with(Values::negative));
    if (zeros.has_targets()) sets.push_back(zeros);
    if (tiny.has_targets()) sets.push_back(tiny);
    if (has_exact_sums) sets.push_back(random.with(Values::positive_whole));
    return sets;
  }

  // Even without negative inputs, that set still has negative guard zones.
  void add_without_negative_inputs(InputSet set) {
    const bool has_signs = set.has(Fill::any_sign);
    std::ranges::replace(set.fills, static_cast<char>(Fill::any_sign),
                         static_cast<char>(Fill::same_range));
    if (has_signs && trials_.reference_passes(set)) return sets_.push_back(set);
    warn(
        "The reference fails on negative inputs and between negative guard zones, so candidates "
        "are not checked on those.");
  }

  void add_sets_like(const InputSet& random) {
    auto sets = plain_sets_like(random);
    if (needs_promotion()) {
      if (const auto obstacle = obstacle_to_promotion()) {
        warn_of_no_promotion(*obstacle);
      } else {
        sets.emplace_back(random).build = InputSet::Build::promoted;
      }
    }
    sets_.push_back(random);
    const auto outcomes = trials_.run(sets);
    std::optional<InputSet> promoted;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      const auto& set = sets[i];
      const bool has_passed = !is_failure(outcomes[i].status);
      if (set.build == InputSet::Build::promoted) {
        if (has_passed) promoted = set;
        if (!has_passed) warn_of_no_promotion("the reference does not pass it");
      } else if (has_passed) {
        sets_.push_back(set);
      } else if (set.values == Values::negative) {
        add_without_negative_inputs(set);
      } else if (set.values == Values::tiny) {
        warn(
            "The reference fails on tiny values in the buffers that it updates, so a candidate "
            "that skips a small update can pass.");
      }
    }
    const bool has_zeros = std::ranges::count(sets_, Values::zeros, &InputSet::values) > 0;
    std::ranges::copy(choose_own_zeros(trials_, random, has_zeros, plan_.warnings),
                      std::back_inserter(sets_));
    if (promoted) add_promoted(*promoted);
    sets_.emplace_back(random).goes_on = true;
  }

  // Where the reference's own error does not suit the bounds, it is measured on each set.
  void add_promoted(const InputSet& promoted) {
    const auto outputs = trials_.outputs_on(promoted);
    const auto has = [&](Accuracy accuracy) {
      for (std::size_t i = 0; i < arguments_.size(); ++i) {
        if (outputs.findings(i).accuracy == accuracy) return true;
      }
      return false;
    };
    std::vector<InputSet> corrections;
    for (auto set : sets_) {
      set.build = InputSet::Build::promoted;
      set.corrects_bounds = true;
      if (!set.is_whole()) corrections.push_back(set);
    }
    if (has(Accuracy::coarser) || has(Accuracy::finer)) trials_.run(corrections);
    if (has(Accuracy::coarser) || bounds_a<float>()) sets_.push_back(promoted);
  }

  // Tells the workers, with a digit for each argument, which ones a run both reads and changes.
  // Only those are restored between metered runs, since the meter counts that copy too.
  void note_restored_buffers() const {
    std::ofstream file(search_.files.at(attachment::restored));
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& argument = arguments_[i];
      const bool may_change =
          !argument.is_compared || search_.spec.has_judge || trials_.has_changed(i);
      const bool is_unread =
          sets_.size() > 1 ? sets_[1].fill(i) == Fill::poison : argument.is_output_only;
      file << (argument.is_written && may_change && !is_unread);
    }
  }

  // The verification gets all sets, and each trial those that it has time for.
  void schedule_sets() {
    const double pass_s = trials_.pass_s();
    const int repeats =
        std::clamp(static_cast<int>(repeating_s / pass_s), verification_runs, most_repeats);
    double spare_s = trials_.spare_s();
    for (const auto& set : sets_) {
      Check check{.shapes = {shape_of(set)}, .runs = 1};
      if (set.values == Values::file) {
        check.runs = repeats;
      } else if (set.build == InputSet::Build::promoted) {
        check.program = "promoted";
        check.change = "with float promoted to double";
        ++plan_.builds;
      } else if (pass_s < spare_s) {
        spare_s -= pass_s;
        plan_.each_trial.push_back(shape_of(set));
      }
      if (set.goes_on) check.runs = repeats / 2 - 1;
      plan_.verification.push_back(std::move(check));
    }
  }

  // The reference is compiled in reverse only once a candidate has failed so.
  void schedule_reversal() {
    const auto& source = search_.spec.program.source;
    if (!search_.device.is_cpu() || !is_worth_reversing(source)) return;
    if (!may_be_reversed(source))
      return warn(
          "The check with the work-items in reverse order is left out, since the source calls a "
          "function that depends on their order. So a missing barrier can pass.");
    auto reversed = sets_.size() > 1 ? sets_[1] : sets_[0];
    reversed.build = InputSet::Build::reversed;
    auto control = reference_request(search_, reference_, reversed);
    if (!search_.spec.reference) control.shapes = {shape_of(reversed)};  // it is a candidate too
    plan_.verification.push_back({.program = "reversed",
                                  .shapes = {shape_of(reversed)},
                                  .runs = 1,
                                  .change = "with the work-items in reverse order",
                                  .control = std::move(control)});
    ++plan_.builds;
  }

  const ReferenceSearch& search_;
  const std::vector<Argument>& arguments_;
  Configuration reference_;
  ReferenceTrials trials_;
  std::vector<InputSet> sets_{InputSet()};  // that the reference has passed: file, random, others
  CheckPlan plan_;
};

}  // namespace

CheckPlan plan_checks(const ReferenceSearch& search, const Trial& on_file) {
  return CheckPlanner(search, on_file).plan();
}

}  // namespace tuner::kernels::spec
