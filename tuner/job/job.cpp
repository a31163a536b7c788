#include "tuner/job/job.hpp"

#include <algorithm>

namespace tuner {

void Part::cover(const Domain& domain) {
  shapes = sample = domain.all();
  std::erase_if(sample, [&](std::size_t i) {
    return domain.shapes[i].is_held_out || domain.shapes[i].is_costly;
  });
  aim = sample;
  std::erase_if(aim, [&](std::size_t i) { return domain.shapes[i].weight == 0; });
}

Configuration Job::set_of(const Part& part, const Configuration& values) const {
  if (part.prefix.empty()) return values;
  auto set = overlay(overlay(base.empty() ? baseline : base, part.beside), part.fixed);
  for (const auto& [name, value] : values) set[part.prefix + name] = value;
  return set;
}

bool Job::is_alike_at(const Configuration& set, const Configuration& other,
                      std::size_t shape) const {
  return std::ranges::all_of(set, [&](const auto& parameter) {
    const auto is_elsewhere = [&](const Part& part) {
      return parameter.first.starts_with(part.prefix) &&
             std::ranges::count(part.shapes, shape) == 0;
    };
    const auto theirs = other.find(parameter.first);
    return (theirs != other.end() && theirs->second == parameter.second) ||
           std::ranges::any_of(parts, is_elsewhere);
  });
}

bool Job::is_excluded(const Configuration& set) const {
  return std::ranges::any_of(
      parts, [&](const Part& part) { return !part.exclusion(values_in(set, part)).empty(); });
}

Indices Job::served(const Configuration& set, Indices shapes) const {
  std::erase_if(shapes, [&](std::size_t i) { return set != baseline && !can_serve(set, i); });
  return shapes;
}

Request Job::request(const Configuration& set, const Indices& shapes) const {
  return {.problem = problem, .configuration = set, .shapes = domain.at(shapes)};
}

SamplingPlan Job::plan(const SamplingPlan& for_one) const {
  auto chosen = domain.size() == 1 ? for_one : plan_for_many_shapes;
  chosen.takes_turns = domain.size() > 1 && domain.has_counts;
  return chosen;
}

Part whole_part(const Job& job, const Space& space, MakeStrategy make_strategy) {
  Part part{.space = &space, .make_strategy = std::move(make_strategy)};
  part.cover(job.domain);
  return part;
}

Configuration values_in(const Configuration& set, const Part& part) {
  Configuration values;
  for (const auto& [name, value] : set) {
    if (name.starts_with(part.prefix)) values[name.substr(part.prefix.size())] = value;
  }
  return values;
}

}  // namespace tuner
