#include "tuner/space/variant.hpp"

#include <algorithm>
#include <memory>

#include "tuner/space/counting.hpp"

namespace tuner {
namespace {

// Past this many dead ends, a sample comes from a walk that backtracks.
constexpr int most_dead_ends = 1000;

constexpr int draws_per_estimate = 3'000'000;  // about a second

}  // namespace

// Depth-first over the parameters, leaving a branch at its first broken constraint. From a dead end
// it jumps back to the last parameter that had a part in it, as those between cannot help.
class Variant::Walk {
 public:
  Walk(const Variant& variant, std::vector<std::vector<std::uint32_t>> order)
      : variant_(variant),
        order_(std::move(order)),
        next_(order_.size(), 0),
        culprits_(order_.size(), std::vector<bool>(order_.size())),
        at_(variant.assignment(Point(order_.size(), 0))) {}

  bool advance() {
    for (;;) {
      if (next_[depth_] == order_[depth_].size()) {
        if (!retreat()) return false;
        continue;
      }
      variant_.assign(at_, depth_, order_[depth_][next_[depth_]++]);
      if (!holds()) continue;
      if (depth_ + 1 == order_.size()) {
        fruitful_ = order_.size();
        return true;
      }
      next_[++depth_] = 0;
      culprits_[depth_].assign(order_.size(), false);
    }
  }

  std::optional<Point> next() { return advance() ? std::optional(at_.point) : std::nullopt; }

 private:
  bool holds() {
    for (const auto& constraint : variant_.constraints_[depth_]) {
      if (constraint.holds(at_.operands)) continue;
      for (const auto p : constraint.variables()) culprits_[depth_][p] = true;
      return false;
    }
    return true;
  }

  bool retreat() {
    const auto& blamed = culprits_[depth_];
    auto above = depth_;
    while (above > fruitful_ && !blamed[above - 1]) --above;
    if (above == 0) return false;
    depth_ = above - 1;
    fruitful_ = std::min(fruitful_, above);
    for (std::size_t p = 0; p < depth_; ++p)
      culprits_[depth_][p] = culprits_[depth_][p] || blamed[p];
    return true;
  }

  const Variant& variant_;
  std::vector<std::vector<std::uint32_t>> order_;
  std::vector<std::size_t> next_;
  std::vector<std::vector<bool>> culprits_;  // at each depth, of the failures there and below
  std::size_t fruitful_ = 0;  // so many depths have led to a point, and are never jumped over
  Assignment at_;
  std::size_t depth_ = 0;
};

Variant::Variant(std::string name, const std::vector<Parameter>& parameters,
                 std::vector<std::vector<std::uint32_t>> allowed,
                 std::vector<Expression> constraints)
    : name_(std::move(name)),
      parameters_(&parameters),
      allowed_(std::move(allowed)),
      constraints_(parameters.size()) {
  for (auto& constraint : constraints) {
    const auto last = constraint.variables().empty() ? 0 : constraint.variables().back();
    constraints_[last].push_back(std::move(constraint));
  }
}

Variant::Assignment Variant::assignment(const Point& point) const {
  Assignment made{point, std::vector<Operand>(point.size())};
  for (std::size_t p = 0; p < point.size(); ++p) assign(made, p, point[p]);
  return made;
}

void Variant::assign(Assignment& assignment, std::size_t parameter, std::uint32_t index) const {
  assignment.point[parameter] = index;
  assignment.operands[parameter] = as_operand((*parameters_)[parameter].values[index]);
}

bool Variant::allows(std::size_t parameter, std::uint32_t index) const {
  return std::ranges::binary_search(allowed_[parameter], index);
}

bool Variant::holds_at(std::size_t parameter, const Assignment& assignment) const {
  return std::ranges::all_of(constraints_[parameter], [&](const Expression& constraint) {
    return constraint.holds(assignment.operands);
  });
}

const Expression* Variant::first_broken(const Assignment& assignment) const {
  for (const auto& group : constraints_) {
    for (const auto& constraint : group) {
      if (!constraint.holds(assignment.operands)) return &constraint;
    }
  }
  return nullptr;
}

bool Variant::contains(const Point& point) const {
  for (std::size_t p = 0; p < point.size(); ++p) {
    if (!allows(p, point[p])) return false;
  }
  return first_broken(assignment(point)) == nullptr;
}

Space::Cursor Variant::enumerate() const {
  return [walk = std::make_shared<Walk>(*this, allowed_)] { return walk->next(); };
}

bool Variant::draw(Assignment& assignment, Random& random) const {
  for (std::size_t p = 0; p < allowed_.size(); ++p) {
    assign(assignment, p, random.pick(allowed_[p]));
    if (!holds_at(p, assignment)) return false;
  }
  return true;
}

std::optional<Point> Variant::sample(Random& random) const {
  auto drawn = assignment(Point(allowed_.size(), 0));
  auto order = allowed_;
  const auto assign_any = [&](std::size_t p) {
    random.shuffle(order[p]);
    return std::ranges::any_of(order[p], [&](std::uint32_t index) {
      assign(drawn, p, index);
      return holds_at(p, drawn);
    });
  };
  for (int i = 0; i < most_dead_ends; ++i) {
    std::size_t p = 0;
    while (p < order.size() && assign_any(p)) ++p;
    if (p == order.size()) return drawn.point;
  }
  return Walk(*this, std::move(order)).next();
}

SpaceSize Variant::size() const {
  std::vector<std::vector<Operand>> values(allowed_.size());
  std::vector<const Expression*> constraints;
  for (std::size_t p = 0; p < allowed_.size(); ++p) {
    for (const auto index : allowed_[p])
      values[p].push_back(as_operand((*parameters_)[p].values[index]));
    for (const auto& constraint : constraints_[p]) constraints.push_back(&constraint);
  }
  if (const auto count = count_solutions(values, constraints)) return {*count, *count < 0x1p53};

  Random random(0);
  auto drawn = assignment(Point(allowed_.size(), 0));
  double accepted = 0;
  for (int i = 0; i < draws_per_estimate; ++i) accepted += draw(drawn, random) ? 1 : 0;
  double estimate = accepted / draws_per_estimate;
  for (const auto& indices : allowed_) estimate *= static_cast<double>(indices.size());
  return {.count = estimate, .exact = false};
}

std::vector<std::uint32_t> Variant::closest_first(std::size_t parameter,
                                                  std::uint32_t index) const {
  auto indices = allowed_[parameter];
  std::ranges::stable_sort(indices, {}, [index](std::uint32_t other) {
    return std::max(other, index) - std::min(other, index);
  });
  return indices;
}

// Some parameter of a broken constraint has to change, which keeps the branching small.
bool Variant::mend(Assignment& assignment, std::vector<bool>& fixed, int changes) const {
  const auto* broken = first_broken(assignment);
  if (broken == nullptr) return true;
  if (changes == 0) return false;
  // Files list the parameters that matter most first, so the last ones give way first.
  for (auto p = broken->variables().rbegin(); p != broken->variables().rend(); ++p) {
    if (fixed[*p]) continue;
    fixed[*p] = true;
    const auto before = assignment.point[*p];
    for (const auto index : closest_first(*p, before)) {
      assign(assignment, *p, index);
      if (broken->holds(assignment.operands) && mend(assignment, fixed, changes - 1)) return true;
    }
    assign(assignment, *p, before);
    fixed[*p] = false;
  }
  return false;
}

std::optional<Point> Variant::repair(Point point, std::optional<std::size_t> keep,
                                     int changes) const {
  std::vector<bool> fixed(point.size(), false);
  if (keep) fixed[*keep] = true;
  for (std::size_t p = 0; p < point.size(); ++p) {
    if (allows(p, point[p])) continue;
    if (fixed[p]) return std::nullopt;
    point[p] = closest_first(p, point[p]).front();
  }
  auto mended = assignment(point);
  return mend(mended, fixed, changes) ? std::optional(mended.point) : std::nullopt;
}

}  // namespace tuner
