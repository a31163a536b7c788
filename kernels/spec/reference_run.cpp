#include "kernels/spec/reference_run.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/spec/bounds.hpp"
#include "kernels/spec/executor.hpp"
#include "tuner/core/files.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::kernels::spec {
namespace {

constexpr int nudged_runs = 2;

constexpr std::uint64_t most_whole_rounds = 8;

// Rejects these inputs. It is no wrong_result, since the worker would be replaced after that.
[[noreturn]] void decline(const std::string& cause) {
  throw CandidateFailure(Status::launch_failed, cause);
}

Findings findings_in(const Output& output, bool is_unchanged) {
  Findings findings;
  for (std::size_t i = 0; i < output.layout().members.size() && !is_unchanged; ++i) {
    output.for_each_written(i, [&](std::size_t, double value) {
      if (++findings.written == findings.not_finite + 1)
        findings.first = std::isfinite(value) ? value : 0;
      if (!std::isfinite(value)) {
        ++findings.not_finite;
      } else if (value != findings.first) {
        findings.varies = 1;
      }
    });
  }
  return findings;
}

class ExpectationBuilder {
 public:
  explicit ExpectationBuilder(const ReferenceRun& reference)
      : reference_(reference),
        set_(reference.set),
        arguments_(reference.spec.arguments),
        expected_(arguments_.size()) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      const auto output = reference.first.output(i);
      const bool is_unchanged = reference.first.is_unchanged(i);
      const auto bytes = output.bytes();
      expected_[i].bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      expected_[i].findings = findings_in(output, is_unchanged);
      if (!is_unchanged || needs_bounds(i)) outputs_.emplace(i, output);
    }
  }

  std::vector<ExpectedOutput> expect() && {
    if (set_.values == InputSet::Values::extreme) return std::move(expected_);
    require_numbers();
    if (set_.is_whole()) {
      bound_exactly();
    } else {
      const auto& inputs = reference_.first.inputs();
      bound_by_rounding(inputs);
      if (set_.build == InputSet::Build::promoted) {
        require_same_meaning();
      } else if (is_files() || set_.values == InputSet::Values::mixed) {
        require_independence(inputs);
      }
    }
    if (is_files() && reference_.spec.has_reference_data()) adopt_reference_data();
    return std::move(expected_);
  }

 private:
  [[nodiscard]] bool is_files() const { return set_.values == InputSet::Values::file; }

  // Many files do not say that their inputs are ReadOnly. Those need no bounds.
  [[nodiscard]] bool needs_bounds(std::size_t i) const {
    const auto& argument = arguments_[i];
    return argument.is_output_only || argument.is_constant || argument.has_expected_data ||
           argument.tolerance.threshold || argument.tolerance.method ||
           argument.comparison != Comparison::elements;
  }

  [[nodiscard]] Expectation expectation(std::size_t i) const {
    return {bytes_of(expected_[i].bytes), expected_[i].bounds, expected_[i].allowance};
  }

  [[nodiscard]] ExpectedOutputs expected_on(InputSet::Values values) const {
    InputSet other;
    other.values = values;
    return ExpectedOutputs(reference_.attachments.at(other.attachment()));
  }

  void require_numbers() const {
    std::uint64_t written = 0;
    std::uint64_t not_finite = 0;
    std::uint64_t on_files = 0;
    const auto files =
        is_files() ? std::nullopt : std::optional(expected_on(InputSet::Values::file));
    for (const auto& [i, output] : outputs_) {
      written += expected_[i].findings.written;
      not_finite += expected_[i].findings.not_finite;
      if (files) on_files += files->findings(i).not_finite;
    }
    if (not_finite > 0 && not_finite == written)
      throw CandidateFailure(is_files() ? Status::wrong_result : Status::launch_failed,
                             "all of its output is NaN or infinite, which proves nothing");
    if (files && not_finite > 2 * on_files) decline("it gives NaN or infinity");
  }

  void bound_exactly() {
    std::map<std::size_t, double> evidence;
    for (const auto& [i, output] : outputs_) {
      const bool is_loosened =
          std::ranges::any_of(output.layout().members, [&, i = i](const Member& member) {
            return arguments_[i].tolerance.applies_to(member.type);
          });
      evidence[i] = is_loosened ? 0 : evidence_of_exactness(output);
    }
    const auto is_open = [](const auto& entry) {
      return entry.second > 0 && entry.second < enough_evidence;
    };
    for (std::uint64_t round = 1;
         round < most_whole_rounds && std::ranges::any_of(evidence, is_open); ++round) {
      const auto again =
          reference_.run(make_inputs(arguments_, reference_.file_inputs, set_, round));
      for (auto& [i, bits] : evidence) {
        const double more = evidence_of_exactness(again.output(i));
        bits = bits > 0 && more > 0 ? bits + more : 0;
      }
    }
    if (std::ranges::none_of(evidence,
                             [](const auto& entry) { return entry.second >= enough_evidence; }))
      decline("its results are not exact");
    for (const auto& [i, output] : outputs_) {
      expected_[i].bounds = evidence[i] >= enough_evidence
                                ? exact_bounds(output)
                                : std::vector(output.scalars(), HUGE_VAL);
    }
  }

  void bound_by_rounding(const Inputs& inputs) {
    const auto has_reals = [](const auto& entry) { return entry.second.layout().has_reals(); };
    std::vector<RunOutputs> runs;
    for (int i = 0; i < nudged_runs && std::ranges::any_of(outputs_, has_reals); ++i)
      runs.push_back(reference_.run(nudged(arguments_, inputs, set_, runs.size())));
    const auto traits = traits_of(arguments_, inputs);
    for (const auto& [i, output] : outputs_) {
      std::vector<Output> others;
      for (const auto& run : runs) others.push_back(run.output(i));
      auto& expected = expected_[i];
      expected.bounds = set_.build == InputSet::Build::promoted
                            ? promoted_bounds(output, others)
                            : rounding_bounds(output, others, traits);
      expected.allowance =
          apply_tolerance(arguments_[i].tolerance, output, is_files(), expected.bounds);
    }
  }

  [[nodiscard]] std::optional<std::string> difference_from(const auto& run) const {
    for (const auto& [i, output] : outputs_) {
      const auto other = run.output(i);
      if (const auto fault = judge(other, expectation(i)).fault)
        return arguments_[i].name + *fault + other_comparison(other, expectation(i), run.poison(i));
      if (!run.poison(i).empty() &&
          findings_in(other, false).written > expected_[i].findings.written &&
          output.comparison() == Comparison::elements && output.layout().has_reals())
        return "what it writes to " + arguments_[i].name + " depends on what was there";
    }
    return std::nullopt;
  }

  // Else a reference that reads the guard zones would condemn every candidate that does not.
  void require_independence(const Inputs& inputs) const {
    const auto difference = difference_from(reference_.run(with_other_surroundings(inputs, set_)));
    if (!difference) return;
    if (!is_files()) decline(*difference);
    constexpr int repeats = 3;
    for (int i = 0; i < repeats; ++i) {
      if (const auto again = difference_from(reference_.run(inputs)))
        throw CandidateFailure(Status::wrong_result, unrepeatable_cause + *again);
    }
    throw CandidateFailure(
        Status::wrong_result,
        "its output depends on what lies beyond a buffer, or on a race: " + *difference);
  }

  void require_same_meaning() const {
    const auto plain = expected_on(InputSet::Values::mixed);
    for (const auto& [i, output] : outputs_) {
      if (!agrees_with_plain(output, reference_.file_inputs[i].layout, plain[i]))
        decline("in double precision it computes something else");
    }
  }

  void adopt_reference_data() {
    for (const auto& [i, output] : outputs_) {
      const auto data = read_whole_file(reference_.attachments.at(attachment::expected(i)));
      const Output given(reference_.file_inputs[i].layout, arguments_[i].comparison,
                         bytes_of(data));
      auto& expected = expected_[i];
      expected.bytes.assign(reinterpret_cast<const char*>(given.bytes().data()),
                            given.bytes().size());
      apply_tolerance(arguments_[i].tolerance, given, true, expected.bounds);
    }
    if (const auto fault = difference_from(reference_.first))
      throw CandidateFailure(Status::wrong_result, *fault);
  }

  const ReferenceRun& reference_;
  const InputSet& set_;
  const std::vector<Argument>& arguments_;
  std::map<std::size_t, Output> outputs_;  // of the compared arguments that need bounds
  std::vector<ExpectedOutput> expected_;
};

}  // namespace

std::vector<ExpectedOutput> expected_outputs(const ReferenceRun& reference) {
  return ExpectationBuilder(reference).expect();
}

}  // namespace tuner::kernels::spec
