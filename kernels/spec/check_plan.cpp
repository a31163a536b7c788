#include "kernels/spec/check_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "kernels/spec/declared_type.hpp"
#include "kernels/spec/expected_outputs.hpp"
#include "kernels/spec/rewrite.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/text.hpp"
#include "tuner/measure/statistics.hpp"

namespace tuner::kernels::spec {
namespace {

using Values = InputSet::Values;

// A buffer of at most this many integers is taken to hold sizes or settings, and is not varied.
constexpr std::size_t most_settings = 16;

constexpr int most_hangs_on_other_inputs = 2;

// What a pass over one set of inputs costs besides the kernel: restoring, reading back, comparing.
constexpr double checked_bytes_per_s = 1.5e9;
constexpr double share_of_a_trial = 0.06;
constexpr double least_build_s = 0.3;  // a quicker build has come from a cache

// For the repeats that look for a race.
constexpr double repeating_s = 0.15;
constexpr int most_repeats = 100;

// As 0, 255 or 0.1, which a kernel can write without computing anything.
bool is_round(double number) {
  return static_cast<float>(std::strtod(fmt::format("{:g}", number).c_str(), nullptr)) ==
             static_cast<float>(number) ||
         std::abs(number) >= 1e6;
}

class CheckPlanner {
 public:
  CheckPlanner(const ReferenceSearch& search, const Trial& on_file)
      : search_(search),
        arguments_(search.spec.arguments),
        layouts_(layouts_of(arguments_, read(attachment::types))),
        reference_(on_file.configuration),
        run_s_(median_ms(on_file.measurements.front().samples, Clock::host) / 1000),
        build_s_(std::max(on_file.build_s, least_build_s)),
        limits_{search.limits.build_s, limits_after(on_file, std::nullopt).run_s} {
    mixed_.values = Values::mixed;
    mixed_.fills.assign(arguments_.size(), static_cast<char>(Fill::as_file));
    for (std::size_t i = 0; i < arguments_.size(); ++i) bytes_ += static_cast<double>(size_of(i));
  }

  CheckPlan plan() && {
    warn_of_the_file();
    choose_fills();
    add_further_sets();
    require_proof();
    spread();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] std::string read(const std::string& role) const {
    return read_whole_file(search_.problem.attachments.at(role));
  }

  [[nodiscard]] std::size_t size_of(std::size_t i) const {
    return arguments_[i].memory == Argument::Memory::vector
               ? std::filesystem::file_size(search_.problem.attachments.at(attachment::data(i)))
               : 0;
  }

  [[nodiscard]] double pass_s() const { return run_s_ + bytes_ / checked_bytes_per_s; }

  void warn(std::string text) { plan_.warnings.push_back(std::move(text)); }

  [[nodiscard]] Request request(const InputSet& set) const {
    auto made = reference_request(search_, reference_, set);
    if (set.build == InputSet::Build::plain) made.limits = limits_;
    return made;
  }

  bool passes(const InputSet& set) {
    if (hangs_ == most_hangs_on_other_inputs) return false;
    const auto status = run_all(search_.runner, {request(set)}).front().status;
    hangs_ += status == Status::timed_out ? 1 : 0;
    return !is_failure(status);
  }

  [[nodiscard]] InputSet mixed_with(std::size_t argument, Fill fill) const {
    auto set = mixed_;
    set.fills[argument] = static_cast<char>(fill);
    return set;
  }

  [[nodiscard]] InputSet like_mixed(Values values) const {
    auto set = mixed_;
    set.values = values;
    return set;
  }

  // Values of a new sign may become indices into local memory, which has no guard zones. So the
  // reference must also survive huge values, with which such an index crashes.
  bool accepts(const InputSet& set, bool has_new_signs) {
    auto extreme = set;
    extreme.values = Values::extreme;
    if ((has_new_signs && !passes(extreme)) || !passes(set)) return false;
    mixed_ = set;
    return true;
  }

  void warn_of_the_file() {
    const ExpectedOutputs expected(search_.problem.attachments.at(InputSet().attachment()));
    bool writes = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& argument = arguments_[i];
      const auto type = layouts_[i].members.front().type.scalar_name();
      const bool is_retyped = type != argument.layout().members.front().type.scalar_name();
      if (is_retyped)
        warn(fmt::format("The kernel declares {} as {}, unlike the file, so it is checked as that.",
                         argument.name, type));
      if (argument.is_written && !argument.is_compared)
        warn(argument.name + " is not compared, though it is not ReadOnly.");
      if (!argument.is_compared) continue;
      writes = writes || expected.findings(i).written > 0;
      if (argument.is_opaque && !is_retyped)
        warn(argument.name + R"( is compared as bytes. To allow for rounding, name its numbers' )"
                             R"(types, as in "Fields": ["float", "int32"].)");
    }
    if (!writes)
      warn(
          "On the file's inputs the reference leaves the arguments as they were filled, so there a "
          "candidate that does nothing passes.");
  }

  // The ways to fill an argument, the best first. None if it must keep the file's values.
  std::vector<Fill> fills_for(std::size_t i) {
    const auto& argument = arguments_[i];
    const auto& layout = layouts_[i];
    if (argument.memory != Argument::Memory::vector || !argument.may_vary || argument.is_opaque)
      return {};
    std::vector<Fill> fills;
    if (argument.is_output_only) fills.push_back(Fill::poison);
    if (argument.is_output_only && argument.states_access) return fills;
    if (!layout.has_reals() &&
        (argument.is_structured || layout.scalars_in(size_of(i)) <= most_settings))
      return fills;

    // The reference overwrites its constant, but candidates may need it, as a zero to add to.
    if (argument.is_written && !argument.is_output_only && argument.is_constant &&
        passes(mixed_with(i, Fill::probe)))
      return {};
    if (layout.has_reals() || layout.members.front().type.kind == ElementType::Kind::integer)
      fills.push_back(Fill::any_sign);
    fills.push_back(Fill::same_range);
    return fills;
  }

  // An input that the reference ignores may hold the same data in a layout that candidates use.
  void warn_of_ignored_inputs() {
    std::vector<std::size_t> inputs;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (size_of(i) > 0 && !arguments_[i].is_written && layouts_[i].has_reals())
        inputs.push_back(i);
    }
    if (inputs.size() < (pass_s() < share_of_a_trial * build_s_ ? 2U : 3U)) return;
    std::vector<std::string> ignored;
    for (const auto i : inputs) {
      if (!arguments_[i].is_structured && passes(mixed_with(i, Fill::probe)))
        ignored.push_back(arguments_[i].name);
    }
    if (ignored.empty()) return;
    warn(fmt::format(
        R"(The reference ignores {}. If other candidates find the same data there in another layout, )"
        R"(fill both layouts alike, with "FillType": "Generator" or "BinaryRaw".)",
        join(ignored)));
  }

  void choose_fills() {
    warn_of_ignored_inputs();
    std::vector<std::vector<Fill>> choices;
    auto best = mixed_;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& fills = choices.emplace_back(fills_for(i));
      if (!fills.empty()) best.fills[i] = static_cast<char>(fills.front());
    }
    has_mixed_ =
        accepts(best, best.fills.find(static_cast<char>(Fill::any_sign)) != std::string::npos);
    if (has_mixed_) return;

    has_mixed_ = passes(mixed_);
    if (!has_mixed_) {
      mixed_.has_huge_guards = false;
      has_mixed_ = passes(mixed_);
      warn(
          "The reference's output depends on what lies beyond a buffer, so a candidate's may too.");
    }
    for (std::size_t i = 0; i < arguments_.size() && has_mixed_; ++i) {
      const auto is_accepted = [&](Fill fill) {
        return accepts(mixed_with(i, fill), fill == Fill::any_sign);
      };
      if (choices[i].empty() || std::ranges::any_of(choices[i], is_accepted)) continue;
      warn(choices[i] == std::vector{Fill::poison}
               ? "The reference reads " + arguments_[i].name + ", though it is WriteOnly."
               : "The reference fails on other values in " + arguments_[i].name +
                     ", so candidates are checked only with the file's.");
    }
  }

  [[nodiscard]] bool may_promote() const {
    const auto is_custom = [](const Argument& argument) {
      return argument.is_opaque || !argument.fields.empty();
    };
    bool has_floats = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& type = layouts_[i].members.front().type;
      has_floats |= arguments_[i].is_compared && type.scalar_name() == "float" &&
                    !arguments_[i].tolerance.applies_to(type);
    }
    return has_floats && search_.device.missing_extension(Precision::f64).empty() &&
           std::ranges::none_of(arguments_, is_custom) &&
           may_be_promoted(search_.spec.program.source);
  }

  // The most telling first.
  void add_further_sets() {
    if (!has_mixed_) return;
    sets_.push_back(mixed_);
    bool has_reals = false;
    bool updates_reals = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const bool is_varied = mixed_.fill(i) == Fill::any_sign || mixed_.fill(i) == Fill::same_range;
      has_reals |= arguments_[i].is_compared && layouts_[i].has_reals();
      updates_reals |= arguments_[i].is_written && layouts_[i].has_reals() && is_varied;
    }
    const bool has_signs =
        mixed_.fills.find(static_cast<char>(Fill::any_sign)) != std::string::npos;
    std::vector sets{like_mixed(Values::negative)};
    if (has_reals && has_signs) sets.insert(sets.begin(), like_mixed(Values::whole));
    if (updates_reals) sets.push_back(like_mixed(Values::small));
    if (has_reals && has_signs) sets.push_back(like_mixed(Values::counting));
    if (may_promote()) sets.emplace_back(mixed_).build = InputSet::Build::promoted;

    std::vector<Request> requests;
    for (const auto& set : sets) requests.push_back(request(set));
    const auto trials = run_all(search_.runner, requests);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      auto& set = sets[i];
      bool has_passed = !is_failure(trials[i].status);
      // Even without negative inputs, this set still has negative guard zones.
      if (!has_passed && set.values == Values::negative && has_signs) {
        std::ranges::replace(set.fills, static_cast<char>(Fill::any_sign),
                             static_cast<char>(Fill::same_range));
        has_passed = passes(set);
      }
      if (has_passed) sets_.push_back(set);
    }
  }

  // A kernel without inputs may well fill a buffer with one number, and an iteration may converge
  // to one.
  void require_proof() {
    std::vector<ExpectedOutputs> all{
        ExpectedOutputs(search_.problem.attachments.at(InputSet().attachment()))};
    for (const auto& set : sets_)
      all.emplace_back(search_.problem.attachments.at(set.attachment()));
    const bool has_inputs =
        mixed_.fills.find_first_of({static_cast<char>(Fill::any_sign),
                                    static_cast<char>(Fill::same_range)}) != std::string::npos;
    std::vector<std::string> idle;
    std::vector<std::string> idle_outputs;  // the others look like inputs
    bool proves = search_.spec.has_reference_data();
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      std::set<double> firsts;
      bool varies = false;
      for (const auto& expected : all) {
        const auto& findings = expected.findings(i);
        if (findings.written > findings.not_finite) firsts.insert(findings.first);
        varies |= findings.varies != 0;
      }
      const bool tells = varies || firsts.size() > 1;
      proves |= tells || (!firsts.empty() && (!has_inputs || !is_round(*firsts.begin())));
      if (tells) continue;
      idle.push_back(fmt::format("{} is {}", arguments_[i].name,
                                 firsts.empty() ? "left untouched, or not finite"
                                                : fmt::format("all {:g}", *firsts.begin())));
      if (!firsts.empty() || arguments_[i].is_output_only || arguments_[i].is_constant)
        idle_outputs.push_back(idle.back());
    }
    if (!proves)
      throw JobError(
          fmt::format("the reference proves nothing: on all inputs that were tried, {}; "
                      "give inputs on which its output varies",
                      join(idle, " and ")));
    if (!idle_outputs.empty())
      warn(fmt::format("On all inputs, the reference's {}.", join(idle_outputs, " and ")));
  }

  void spread() {
    const int repeats =
        std::clamp(static_cast<int>(repeating_s / pass_s()), verification_runs, most_repeats);
    plan_.verification.push_back({.shapes = {{}}, .fidelity = Fidelity::reduced, .runs = repeats});
    double allowed_s = share_of_a_trial * (build_s_ + 2 * pass_s());
    for (const auto& set : sets_) {
      Check check{.shapes = {set.shape()}, .fidelity = Fidelity::reduced, .runs = 1};
      if (set.build == InputSet::Build::promoted) {
        check.program = "promoted";
        check.counts_only_wrong_results = true;
        ++plan_.builds;
      } else if (pass_s() < allowed_s) {
        allowed_s -= pass_s();
        plan_.each_trial.push_back(set.shape());
      }
      if (set.values == Values::mixed && set.build == InputSet::Build::plain)
        check.runs = repeats / 4;
      plan_.verification.push_back(std::move(check));
    }
    if (!search_.device.is_cpu() || !is_worth_reversing(search_.spec.program.source)) return;
    auto reversed = has_mixed_ ? mixed_ : InputSet();
    reversed.build = InputSet::Build::reversed;
    plan_.verification.push_back({.program = "reversed",
                                  .shapes = {reversed.shape()},
                                  .fidelity = Fidelity::reduced,
                                  .is_sibling = true,
                                  .runs = 1,
                                  .counts_only_wrong_results = true});
    ++plan_.builds;
  }

  const ReferenceSearch& search_;
  const std::vector<Argument>& arguments_;
  std::vector<Layout> layouts_;
  Configuration reference_;
  double run_s_;
  double build_s_;
  double bytes_ = 0;  // of all vectors
  Limits limits_;
  int hangs_ = 0;

  InputSet mixed_;  // the last that the reference has passed
  bool has_mixed_ = false;
  std::vector<InputSet> sets_;
  CheckPlan plan_;
};

}  // namespace

Request reference_request(const ReferenceSearch& search, const Configuration& configuration,
                          InputSet set) {
  set.is_reference = true;
  return {.problem = search.problem,
          .configuration = configuration,
          .shapes = {set.shape()},
          .program = set.build == InputSet::Build::promoted ? "promoted" : "",
          .plan = {.min_runs = 1, .max_runs = 1},
          .limits = search.limits};
}

CheckPlan plan_checks(const ReferenceSearch& search, const Trial& on_file) {
  return CheckPlanner(search, on_file).plan();
}

}  // namespace tuner::kernels::spec
