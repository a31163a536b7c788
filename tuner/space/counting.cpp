#include "tuner/space/counting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace tuner {
namespace {

using Indices = std::vector<std::size_t>;

// In assignments of a value. A count that is plainly huge is given up sooner, as nobody needs its
// last digit.
constexpr double most_steps = 5e8;
constexpr double most_steps_if_huge = 1e7;
constexpr double huge_count = 3e6;

constexpr double largest_truth_table = 2e7;
constexpr std::size_t most_remembered = 1'000'000;  // at each depth

// A depth-first walk. How many ways lead on from a depth depends only on the assigned variables
// that later constraints read, so it is remembered by their values.
class Counter {
 public:
  Counter(const std::vector<std::vector<Operand>>& values,
          const std::vector<const Expression*>& constraints)
      : values_(values), indices_(values.size()), operands_(values.size()) {
    auto open = constraints;
    Indices assigned;
    while (assigned.size() < values.size()) {
      Level level{.variable = next_variable(assigned, open)};
      std::ranges::copy_if(assigned, std::back_inserter(level.context),
                           [&](std::size_t v) { return readers(v, open) > 0; });
      level.remembers = !levels_.empty() && level.context.size() <= levels_.back().context.size() &&
                        combinations(level.context) < 0x1p63;
      assigned.insert(std::ranges::upper_bound(assigned, level.variable), level.variable);
      std::erase_if(open, [&](const Expression* constraint) {
        if (!std::ranges::includes(assigned, constraint->variables())) return false;
        const double cases = combinations(constraint->variables());
        const bool recurs = constraint->variables().size() <= level.context.size();
        level.tests.push_back({constraint});
        if (recurs && cases <= largest_truth_table)
          level.tests.back().truths.resize(static_cast<std::size_t>(cases));
        return true;
      });
      levels_.push_back(std::move(level));
    }
  }

  std::optional<double> count() {
    const double total = count_from(0);
    return has_given_up() ? std::nullopt : std::optional(total);
  }

 private:
  enum class Truth : char { unknown, no, yes };

  struct Test {
    const Expression* constraint;
    std::vector<Truth> truths;  // by its variables' values; may be empty
  };

  struct Level {
    std::size_t variable = 0;
    Indices context;
    bool remembers = false;
    std::vector<Test> tests;
    std::unordered_map<std::size_t, double> counts;
  };

  static std::ptrdiff_t readers(std::size_t variable, const std::vector<const Expression*>& open) {
    return std::ranges::count_if(open, [&](const Expression* constraint) {
      return std::ranges::binary_search(constraint->variables(), variable);
    });
  }

  // One of the constraint that is closest to being tested, and of those the most read.
  [[nodiscard]] std::size_t next_variable(const Indices& assigned,
                                          const std::vector<const Expression*>& open) const {
    const auto left_of = [&](const Indices& variables) {
      Indices left;
      std::ranges::set_difference(variables, assigned, std::back_inserter(left));
      return left;
    };
    Indices choices(values_.size());
    std::iota(choices.begin(), choices.end(), 0);
    choices = left_of(choices);
    double fewest = HUGE_VAL;
    for (const auto* constraint : open) {
      const auto left = left_of(constraint->variables());
      const bool is_begun = left.size() < constraint->variables().size();
      const double cases = combinations(left) * (is_begun ? 1 : 1e3);
      if (left.empty() || cases >= fewest) continue;
      fewest = cases;
      choices = left;
    }
    return std::ranges::max(choices, {}, [&](std::size_t v) { return readers(v, open); });
  }

  [[nodiscard]] double combinations(const Indices& variables) const {
    double product = 1;
    for (const auto v : variables) product *= static_cast<double>(values_[v].size());
    return product;
  }

  [[nodiscard]] std::size_t key(const Indices& variables) const {
    std::size_t number = 0;
    for (const auto v : variables) number = number * values_[v].size() + indices_[v];
    return number;
  }

  [[nodiscard]] bool has_given_up() const {
    return steps_ > (found_ > huge_count ? most_steps_if_huge : most_steps);
  }

  bool passes(Test& test) const {
    if (test.truths.empty()) return test.constraint->holds(operands_);
    auto& truth = test.truths[key(test.constraint->variables())];
    if (truth == Truth::unknown) truth = test.constraint->holds(operands_) ? Truth::yes : Truth::no;
    return truth == Truth::yes;
  }

  double count_from(std::size_t depth) {
    if (depth == levels_.size()) return ++found_, 1;
    auto& level = levels_[depth];
    if (level.remembers) {
      const auto known = level.counts.find(key(level.context));
      if (known != level.counts.end()) return found_ += known->second, known->second;
    }
    double total = 0;
    const auto v = level.variable;
    for (indices_[v] = 0; indices_[v] < values_[v].size() && !has_given_up(); ++indices_[v]) {
      ++steps_;
      operands_[v] = values_[v][indices_[v]];
      if (std::ranges::all_of(level.tests, [&](Test& test) { return passes(test); }))
        total += count_from(depth + 1);
    }
    if (level.remembers && level.counts.size() < most_remembered)
      level.counts[key(level.context)] = total;
    return total;
  }

  const std::vector<std::vector<Operand>>& values_;
  Indices indices_;
  std::vector<Operand> operands_;
  std::vector<Level> levels_;
  double steps_ = 0;
  double found_ = 0;
};

}  // namespace

std::optional<double> count_solutions(const std::vector<std::vector<Operand>>& values,
                                      const std::vector<const Expression*>& constraints) {
  return Counter(values, constraints).count();
}

}  // namespace tuner
