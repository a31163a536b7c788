#include "kernels/spec/checks/reference_run.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/spec/checks/bounds.hpp"
#include "kernels/spec/checks/input_zeros.hpp"
#include "kernels/spec/checks/own_error.hpp"
#include "kernels/spec/checks/rewrite.hpp"
#include "kernels/spec/executor.hpp"
#include "kernels/spec/program_text.hpp"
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

// Whether right variants may differ by a float's rounding even after promotion: by a long literal,
// or by a table of the file's that another variant computes.
bool has_rounded_constants(const KernelSpec& spec) {
  auto text = spec.program.source + "\n" + spec.program.options;
  if (spec.reference) text += "\n" + spec.reference->source + "\n" + spec.reference->options;
  for (const auto& parameter : spec.parameters.list) {
    for (const auto& value : parameter.values) text += "\n" + token_text(value);
  }
  const auto is_table = [](const Argument& argument) {
    return argument.memory == Argument::Memory::vector && argument.type.is_real() &&
           !argument.may_vary;
  };
  return has_rounded_literal(text) || std::ranges::any_of(spec.arguments, is_table) ||
         mentions_float(spec.program.options) ||  // options are not promoted
         text.find("-cl-single-precision-constant") != std::string::npos;
}

// Bit for bit, but for what neither run has written.
bool is_identical(const Output& a, const Output& b, const Member& member) {
  for (auto at = member.offset; at < a.bytes().size(); at += a.layout().stride) {
    if (std::memcmp(&a.bytes()[at], &b.bytes()[at], member.type.scalar_bytes) != 0 &&
        !(a.is_unwritten(member, at) && b.is_unwritten(member, at)))
      return false;
  }
  return true;
}

bool is_identical(const Output& a, const Output& b) {
  return std::memcmp(a.bytes().data(), b.bytes().data(), a.bytes().size()) == 0 ||
         std::ranges::all_of(a.layout().members,
                             [&](const Member& member) { return is_identical(a, b, member); });
}

class ExpectationBuilder {
 public:
  explicit ExpectationBuilder(const ReferenceRun& reference)
      : reference_(reference),
        set_(reference.set),
        arguments_(reference.spec.arguments),
        expected_(arguments_.size()) {}

  std::vector<ExpectedOutput> expect() && {
    if (set_.corrects_bounds) return corrected();
    if (set_.values == InputSet::Values::extreme) return changes();
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      if (!reference_.first.is_unchanged(i) || needs_bounds(i))
        outputs_.emplace(i, reference_.first.output(i));
    }
    if (set_.has(Fill::probe)) {
      require_probe_unread();
      return changes();
    }
    record();
    require_numbers();
    if (set_.values == InputSet::Values::zeros && !set_.has_single_zero) require_no_ties();
    if (set_.is_whole()) {
      bound_exactly();
    } else if (set_.build == InputSet::Build::promoted) {
      assess_plain_run();
      bound_promoted();
    } else {
      bound_by_rounding();
      if (is_files() || set_.values == InputSet::Values::random) require_independence();
    }
    if (is_files() && reference_.spec.has_reference_data()) adopt_reference_data();
    return std::move(expected_);
  }

 private:
  [[nodiscard]] bool is_files() const { return set_.values == InputSet::Values::file; }
  [[nodiscard]] const Inputs& inputs() const { return reference_.first.inputs(); }

  [[nodiscard]] bool is_loosened(std::size_t i) const {
    return std::ranges::any_of(inputs()[i].layout.members, [&](const Member& member) {
      return arguments_[i].tolerance.applies_to(member.type);
    });
  }

  // Of a buffer that the run has left unchanged. Many files do not say that their inputs are
  // ReadOnly, and those need no bounds.
  [[nodiscard]] bool needs_bounds(std::size_t i) const {
    const auto& argument = arguments_[i];
    return inputs()[i].is_poisoned || argument.has_expected_data ||
           (!set_.is_varied(i) && (argument.is_output_only || argument.is_constant)) ||
           argument.tolerance.threshold || argument.tolerance.method ||
           argument.comparison != Comparison::elements;
  }

  // All that is kept of a run with which no candidate is compared.
  [[nodiscard]] std::vector<ExpectedOutput> changes() const {
    std::vector<ExpectedOutput> found(arguments_.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (arguments_[i].is_compared && !reference_.first.is_unchanged(i))
        found[i].findings.written = 1;
    }
    return found;
  }

  void record() {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!arguments_[i].is_compared) continue;
      const auto output = outputs_.contains(i) ? outputs_.at(i) : reference_.first.output(i);
      const auto bytes = output.bytes();
      expected_[i].bytes.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      expected_[i].findings = findings_in(output, reference_.first.is_unchanged(i));
    }
  }

  [[nodiscard]] Expectation expectation(std::size_t i) const {
    return {bytes_of(expected_[i].bytes), expected_[i].bounds, expected_[i].allowance};
  }

  [[nodiscard]] ExpectedOutputs expected_on(InputSet::Values values) const {
    InputSet other;
    other.values = values;
    return ExpectedOutputs(reference_.attachments.at(other.attachment()));
  }

  // Where a zero divides, the reference's result is undefined, and the others still tell something.
  // But an integer, a sum or an order would not show which of its values that has reached.
  [[nodiscard]] bool may_leave_out_undefined() const {
    const auto is_real = [](const Member& member) { return member.type.is_real(); };
    return set_.values == InputSet::Values::zeros &&
           std::ranges::all_of(outputs_, [&](const auto& entry) {
             const auto& [i, output] = entry;
             const auto& findings = expected_[i].findings;
             return 2 * findings.not_finite <= findings.written &&
                    output.comparison() == Comparison::elements &&
                    std::ranges::all_of(output.layout().members, is_real);
           });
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
    if (files && not_finite > 2 * on_files && !may_leave_out_undefined())
      decline("it gives NaN or infinity");
  }

  // An integer may be an index, and right candidates may break a tie between zeros differently.
  void require_no_ties() const {
    const auto is_integer = [](const Member& member) { return !member.type.is_real(); };
    const auto has_integers = [&](const auto& entry) {
      return std::ranges::any_of(inputs()[entry.first].layout.members, is_integer);
    };
    if (std::ranges::none_of(outputs_, has_integers)) return;
    const auto rising = reference_.run(with_zeros_ranked(inputs(), set_, false));
    const auto falling = reference_.run(with_zeros_ranked(inputs(), set_, true));
    for (const auto& entry : outputs_) {
      if (!has_integers(entry)) continue;
      const auto one = rising.output(entry.first);
      const auto other = falling.output(entry.first);
      for (const auto& member : one.layout().members) {
        if ((is_integer(member) || one.comparison() == Comparison::sum) &&
            !is_identical(one, other, member))
          decline("its integers depend on a tie between zeros");
      }
    }
  }

  void bound_exactly() {
    std::map<std::size_t, double> evidence;
    for (const auto& [i, output] : outputs_)
      evidence[i] = is_loosened(i) ? 0 : evidence_of_exactness(output);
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

  [[nodiscard]] std::vector<RunOutputs> run_nudged(int count) const {
    std::vector<RunOutputs> runs;
    for (int i = 0; i < count; ++i)
      runs.push_back(reference_.run(nudged(arguments_, inputs(), set_, runs.size())));
    return runs;
  }

  static std::vector<Output> outputs_of(const std::vector<RunOutputs>& runs, std::size_t i) {
    std::vector<Output> outputs;
    for (const auto& run : runs) outputs.push_back(run.output(i));
    return outputs;
  }

  // On the file's inputs a buffer may be unchanged only because the terms of its update cancel.
  // The nudged runs then change it.
  void bound_by_rounding() {
    bool has_reals = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      has_reals |= (is_files() ? arguments_[i].is_compared : outputs_.contains(i)) &&
                   inputs()[i].layout.has_reals();
    }
    const auto runs = run_nudged(has_reals ? nudged_runs : 0);
    for (const auto& run : runs) {
      for (const auto& [i, buffer] : run.buffers) {
        if (!buffer.is_unchanged && !outputs_.contains(i))
          outputs_.emplace(i, reference_.first.output(i));
      }
    }
    const auto traits = traits_of(arguments_, inputs());
    for (const auto& [i, output] : outputs_)
      set_bounds(i, rounding_bounds(output, outputs_of(runs, i), traits));
  }

  // A double's rounding is so far below the narrow bounds that a rough unit is enough for them.
  void bound_promoted() {
    bool is_wide = has_rounded_constants(reference_.spec);
    std::vector<RunOutputs> by_scalars;
    if (auto other = is_wide ? std::nullopt : with_scalars_nudged(arguments_, inputs())) {
      by_scalars.push_back(reference_.run(std::move(*other)));
      is_wide = is_repeated_by(by_scalars.front());  // it ignores scalars that candidates may use
    }
    const auto runs = run_nudged(is_wide ? nudged_runs : 1);
    for (const auto& [i, output] : outputs_)
      set_bounds(i,
                 promoted_bounds(output, outputs_of(runs, i), outputs_of(by_scalars, i), is_wide));
  }

  void set_bounds(std::size_t i, std::vector<double> bounds) {
    expected_[i].allowance =
        apply_tolerance(arguments_[i].tolerance, outputs_.at(i), is_files(), bounds);
    if (expected_[i].findings.not_finite > 0 && may_leave_out_undefined())
      leave_out_not_finite(outputs_.at(i), bounds);
    expected_[i].bounds = std::move(bounds);
  }

  [[nodiscard]] bool is_repeated_by(const RunOutputs& run) const {
    return std::ranges::all_of(outputs_, [&](const auto& entry) {
      return is_identical(entry.second, run.output(entry.first));
    });
  }

  // An integer can equal its poison by chance, and often does if it is narrow or a probe.
  [[nodiscard]] bool writes_more(std::size_t i, const Output& other) const {
    const auto& layout = other.layout();
    const auto written = expected_[i].findings.written;
    if (other.comparison() != Comparison::elements) return false;
    if (layout.has_reals()) return findings_in(other, false).written > written;
    return set_.fill(i) == Fill::poison && layout.members.front().type.scalar_bytes >= 4 &&
           findings_in(other, false).written > written + written / 100;
  }

  [[nodiscard]] std::optional<std::string> difference_from(const auto& run) const {
    for (const auto& [i, output] : outputs_) {
      const auto other = run.output(i);
      if (const auto fault = judge(other, expectation(i)).fault) {
        return arguments_[i].name + *fault +
               (is_files() ? other_comparison(other, expectation(i), run.poison(i)) : "");
      }
      if (!run.poison(i).empty() && writes_more(i, other))
        return "what it writes to " + arguments_[i].name + " depends on what was there";
    }
    return std::nullopt;
  }

  // Bounds are needed only if the two runs differ, as atomic sums do. For a ReadOnly buffer no more
  // than a warning is at stake, which is not worth them.
  void require_probe_unread() {
    const auto other = reference_.run(with_other_surroundings(inputs(), set_));
    if (is_repeated_by(other)) return;
    if (!arguments_[set_.fills.find(static_cast<char>(Fill::probe))].is_written)
      decline("it reads the probe");
    record();
    require_numbers();
    bound_by_rounding();
    if (const auto difference = difference_from(other)) decline(*difference);
  }

  // Else a reference that reads the guard zones would condemn every candidate that does not.
  void require_independence() const {
    auto difference = difference_from(reference_.run(with_other_surroundings(inputs(), set_)));
    if (auto zeroed = difference ? std::nullopt : with_zeros_for_poison(arguments_, inputs(), set_))
      difference = difference_from(reference_.run(std::move(*zeroed)));
    if (!difference) return;
    if (!is_files()) decline(*difference);
    constexpr int repeats = 3;
    for (int i = 0; i < repeats; ++i) {
      if (const auto again = difference_from(reference_.run(inputs())))
        throw CandidateFailure(Status::wrong_result, unrepeatable_cause + *again);
    }
    throw CandidateFailure(Status::wrong_result,
                           "its output depends on what lies beyond a buffer or in fresh scratch "
                           "memory, or on a race: " +
                               *difference);
  }

  void assess_plain_run() {
    const auto plain = expected_on(InputSet::Values::random);
    for (const auto& [i, output] : outputs_) {
      const auto accuracy = accuracy_of(output, reference_.file_inputs[i].layout, plain[i]);
      if (!accuracy) decline("it computes something else");
      if (!is_loosened(i)) expected_[i].findings.accuracy = *accuracy;
    }
  }

  // What the plain run on the same inputs has left, with other bounds.
  [[nodiscard]] std::vector<ExpectedOutput> corrected() const {
    InputSet promoted;
    promoted.build = InputSet::Build::promoted;
    const ExpectedOutputs assessed(reference_.attachments.at(promoted.attachment()));
    const ExpectedOutputs plain(reference_.attachments.at(set_.attachment()));
    std::vector<ExpectedOutput> all;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& [bytes, bounds, allowance] = plain[i];
      const auto accuracy = assessed.findings(i).accuracy;
      all.push_back({{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                     accuracy == Accuracy::as_bounded
                         ? std::vector(bounds.begin(), bounds.end())
                         : corrected_bounds(reference_.first.output(i),
                                            reference_.file_inputs[i].layout, plain[i], accuracy),
                     allowance,
                     plain.findings(i)});
    }
    return all;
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
