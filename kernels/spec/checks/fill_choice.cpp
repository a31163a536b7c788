#include "kernels/spec/checks/fill_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "tuner/core/text.hpp"

namespace tuner::kernels::spec {
namespace {

// A constant in at most this many integers may be a size or a counter, unless it is 1 or 2.
constexpr std::size_t most_sizes = 4;
constexpr double largest_weight = 2;

// A hang takes long, so a fill that has caused this many is not tried on more buffers of that kind.
constexpr int most_hangs_of_a_fill = 2;

class FillChooser {
 public:
  FillChooser(ReferenceTrials& trials, std::vector<std::string>& warnings)
      : trials_(trials), arguments_(trials.arguments()), warnings_(warnings) {
    chosen_.values = InputSet::Values::random;
    chosen_.fills.assign(arguments_.size(), static_cast<char>(Fill::as_file));
    for (std::size_t i = 0; i < arguments_.size(); ++i) choices_.push_back(fills_for(i));
  }

  std::optional<InputSet> choose() && {
    if (!choose_all_at_once()) {
      if (!choose_guards()) return std::nullopt;
      for (std::size_t i = 0; i < arguments_.size(); ++i) choose_for(i);
      if (const auto kept = with_unread_constants(chosen_); kept.fills != chosen_.fills)
        try_to_choose(kept);
    }
    set_copies_apart();
    warn_of_ignored_inputs();
    warn_of_fixed_inputs();
    return chosen_;
  }

 private:
  [[nodiscard]] bool may_hold_sizes(std::size_t i) const {
    if (!arguments_[i].is_constant ||
        trials_.layout(i).scalars_in(trials_.bytes_in(i)) > most_sizes)
      return false;
    const double size = std::abs(trials_.first_value(i));
    return size > largest_weight || (size == 0 && arguments_[i].is_written);
  }

  // The best first. None if it must keep the file's values.
  [[nodiscard]] std::vector<Fill> fills_for(std::size_t i) const {
    const auto& argument = arguments_[i];
    const auto& layout = trials_.layout(i);
    if (argument.memory != Argument::Memory::vector || !argument.may_vary || argument.is_opaque)
      return {};
    std::vector<Fill> fills;
    if (argument.is_output_only) fills.push_back(Fill::poison);
    if (argument.is_output_only && argument.states_access) return fills;
    if (!layout.has_reals() && (argument.is_structured || may_hold_sizes(i))) return fills;
    if (layout.has_reals() || layout.members.front().type.kind == ElementType::Kind::integer)
      fills.push_back(Fill::any_sign);
    fills.push_back(Fill::same_range);
    return fills;
  }

  bool passes(const InputSet& set) {
    last_ = trials_.run(set);
    return !is_failure(last_.status);
  }

  // Values of a new sign may become indices into local memory, which has no guard zones. So the
  // reference must also survive huge values, with which such an index crashes.
  bool survives_huge_values(const InputSet& set) {
    return passes(set.with(InputSet::Values::extreme));
  }

  bool try_to_choose(const InputSet& set) {
    if (!passes(set)) return false;
    chosen_ = set;
    return true;
  }

  // The file says nothing of it, and the reference has not written it.
  [[nodiscard]] bool is_poisoned_input(const InputSet& set, std::size_t i) const {
    return set.fill(i) == Fill::poison && choices_[i].size() > 1 && arguments_[i].is_compared &&
           !trials_.has_changed(i);
  }

  // Candidates may need a constant that the reference does not read, as a zero to add to. The other
  // inputs are varied meanwhile, since constants there can hide the read.
  InputSet with_unread_constants(InputSet set) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& argument = arguments_[i];
      if (!set.is_varied(i) || !argument.is_written || argument.is_output_only ||
          !argument.is_constant)
        continue;
      const bool looks_like_input = argument.is_compared && trials_.first_value(i) != 0;
      if (looks_like_input && !trials_.has_changed(i)) continue;
      if (const auto probe = set.with(i, Fill::probe); passes(probe)) {
        // Else its update is too small to show.
        if (looks_like_input && trials_.outputs_on(probe).findings(i).written == 0) continue;
        set = set.with(i, Fill::as_file);
        explained_.insert(i);
      } else if (last_.status == Status::timed_out) {
        break;
      }
    }
    return set;
  }

  bool choose_all_at_once() {
    auto best = chosen_;
    bool may_hide_inputs = false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!choices_[i].empty()) best = best.with(i, choices_[i].front());
      may_hide_inputs |= is_poisoned_input(best, i);
    }
    if ((best.has(Fill::any_sign) || may_hide_inputs) && !survives_huge_values(best)) return false;
    const auto tried = best.fills;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (is_poisoned_input(best, i)) best = best.with(i, choices_[i][1]);
    }
    if (best.fills != tried && !survives_huge_values(best)) return false;
    return try_to_choose(with_unread_constants(best));
  }

  bool choose_guards() {
    explained_.clear();
    if (passes(chosen_)) return true;
    chosen_.has_huge_guards = false;
    const bool has_passed = passes(chosen_);
    warnings_.push_back(
        has_passed
            ? "The reference's output depends on what lies beyond a buffer or in fresh scratch "
              "memory, so a candidate's may too."
            : fmt::format("Candidates are checked only on the file's inputs, since the reference "
                          "fails on all others ({}: {}).",
                          to_text(last_.status), last_.cause));
    return has_passed;
  }

  void choose_for(std::size_t i) {
    bool has_tried_all = !choices_[i].empty();
    for (const auto fill : choices_[i]) {
      auto& hangs = hangs_[{fill, trials_.layout(i).has_reals()}];
      if (hangs == most_hangs_of_a_fill) {
        has_tried_all = false;
        continue;
      }
      const auto set = chosen_.with(i, fill);
      if ((fill != Fill::any_sign || survives_huge_values(set)) && try_to_choose(set) &&
          !is_poisoned_input(set, i))
        return;
      hangs += last_.status == Status::timed_out ? 1 : 0;
    }
    if (!has_tried_all || chosen_.fill(i) != Fill::as_file) return;
    const auto& argument = arguments_[i];
    if (argument.is_output_only && argument.states_access) {
      warnings_.push_back("The reference reads " + argument.name + ", though it is WriteOnly.");
    } else if (choices_[i].back() != Fill::poison) {
      warnings_.push_back("The reference fails on other values in " + argument.name +
                          ", so candidates are checked only with the file's.");
    } else {
      return;
    }
    explained_.insert(i);
  }

  [[nodiscard]] bool follows_file(std::size_t i) const {
    return arguments_[i].is_structured && chosen_.is_varied(i) && !chosen_.is_apart(i) &&
           !trials_.is_constant(i);
  }

  // Two buffers with the same data hide a mix-up of the two, and each other's zeros. But a copy
  // that the reference does not read may be there for candidates, as in another kind of memory.
  void set_copies_apart() {
    const auto is_read = [&](std::size_t i) { return !passes(chosen_.with(i, Fill::probe)); };
    for (std::size_t later = 0; later < arguments_.size(); ++later) {
      for (std::size_t first = 0; first < later && follows_file(later); ++first) {
        if (!follows_file(first) || !trials_.have_same_data(first, later) || !is_read(first) ||
            !is_read(later))
          continue;
        auto set = chosen_;
        set.apart.resize(arguments_.size(), '0');
        set.apart[later] = '1';
        if (try_to_choose(set)) break;
        warnings_.push_back(fmt::format(
            "The reference fails unless {} and {} are equal, so candidates are checked only so.",
            arguments_[first].name, arguments_[later].name));
        break;
      }
    }
  }

  // An input that the reference ignores may hold the same data in a layout that candidates use.
  void warn_of_ignored_inputs() {
    std::vector<std::size_t> inputs;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (trials_.bytes_in(i) > 0 && !arguments_[i].is_written && trials_.layout(i).has_reals())
        inputs.push_back(i);
    }
    if (inputs.size() < (trials_.pass_s() < trials_.spare_s() ? 2U : 3U)) return;
    std::vector<std::string> ignored;
    for (const auto i : inputs) {
      if (arguments_[i].is_structured || chosen_.fill(i) != Fill::any_sign) continue;
      if (passes(chosen_.with(i, Fill::probe))) ignored.push_back(arguments_[i].name);
      if (last_.status == Status::timed_out) break;
    }
    if (ignored.empty()) return;
    warnings_.push_back(fmt::format(
        R"(The reference ignores {}. If other candidates find the same data there in another layout, )"
        R"(fill both layouts alike, with "FillType": "Generator" or "BinaryRaw".)",
        join(ignored)));
  }

  // A constant that the reference changes is an output's start, as a counter's zero is.
  void warn_of_fixed_inputs() {
    std::vector<std::string> fixed;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const auto& argument = arguments_[i];
      const bool is_output = argument.is_constant && trials_.has_changed(i);
      if (trials_.bytes_in(i) > 0 && chosen_.fill(i) == Fill::as_file && argument.may_vary &&
          !is_output && !explained_.contains(i))
        fixed.push_back(argument.name);
    }
    if (fixed.empty()) return;
    warnings_.push_back(fmt::format(
        "The values in {} are never varied, so a bug that needs others there is not seen.",
        join(fixed)));
  }

  ReferenceTrials& trials_;
  const std::vector<Argument>& arguments_;
  std::vector<std::string>& warnings_;
  std::vector<std::vector<Fill>> choices_;  // for each argument
  InputSet chosen_;                         // the last that the reference has passed
  Trial last_;
  std::map<std::pair<Fill, bool>, int> hangs_;  // true: in a buffer of reals
  std::set<std::size_t> explained_;             // they keep the file's values, and need no warning
};

}  // namespace

std::optional<InputSet> choose_fills(ReferenceTrials& trials, std::vector<std::string>& warnings) {
  return FillChooser(trials, warnings).choose();
}

}  // namespace tuner::kernels::spec
