#include "kernels/clblast/calls/family_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/library_kernel.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::calls {
namespace {

using clblast::Path;

// A set that pads a product by more is not timed there, which would only waste time and memory.
constexpr double hopeless_inflation = 8;

constexpr double turn_overhead_s = 0.015;  // of each call
constexpr double pass_share = 0.1;         // of the budget; the final makes three
constexpr double lone_call_share = 0.2;
constexpr double probe_operations = 1e9;
constexpr std::size_t most_sampled = 24;

constexpr double most_of_device_memory = 0.4;
constexpr double longest_plain_race_s = 1;

bool is_whole_call(const Shape& shape) { return !shape.contains(clblast::kernel_key); }

Path path_of_kernel(const Family& family, const std::string& kernel) {
  if (!family.has_paths()) return Path::by_threshold;
  return kernel == "xgemm_direct" ? Path::direct : Path::indirect;
}

bool can_serve(const Family& family, const Configuration& set, const Shape& shape) {
  const auto path = clblast::path_of(set);
  if (path == Path::by_threshold) return true;
  if (!is_whole_call(shape))
    return path == path_of_kernel(family, to_text(shape.at(clblast::kernel_key)));
  if (shape.contains("path") || is_always_indirect(shape)) return path == Path::indirect;
  return path == Path::direct ||
         (!must_be_direct(shape) &&
          clblast::tiling_of(set).inflation(product_of(shape)) <= hopeless_inflation);
}

bool is_affected(const Shape& shape, const std::string& kernel) {
  if (!is_whole_call(shape)) return shape.at(clblast::kernel_key) == Value(kernel);
  return may_launch(shape, kernel) && (kernel != "xgemm_direct" || !shape.contains("path"));
}

// Of the direct kernel's four forms, that of its timed call and that of a plain column-major one. A
// set that is fast in one form can be slow in another.
bool has_usual_form(const Shape& shape) { return shape.at("trans_a") == shape.at("trans_b"); }

// Those below the library's threshold, or the others.
Indices on_side(const Job& job, Indices shapes, Path path) {
  const double threshold = clblast::tiling_of(job.baseline).threshold;
  std::erase_if(shapes, [&](std::size_t i) {
    return product_of(job.domain.shapes[i].shape).is_below(threshold) != (path == Path::direct);
  });
  return shapes;
}

double seconds_per_operation(JobContext context, const FamilyCalls& calls,
                             const Configuration& own) {
  // The largest call that is surely brief, or else the smallest.
  const auto probed = std::ranges::max(calls.domain.shapes, {}, [](const WeightedShape& call) {
    const double work = extent_of(call.shape).operations;
    return work <= probe_operations ? work : -work;
  });
  const Request request{.problem = calls.problem,
                        .configuration = own,
                        .shapes = {probed.shape},
                        .plan = plan_for_many_shapes};
  const auto trial = run_all(context.runner, {request}).front();
  if (!is_failure(trial.status))
    return median_ms(trial.measurements.front().samples) / 1000 /
           extent_of(probed.shape).operations;
  context.store.add_trial(Purpose::baseline, trial, context.runner.now());
  throw JobError(fmt::format("CLBlast's default parameters fail on these calls ({}: {})",
                             to_text(trial.status), trial.cause));
}

}  // namespace

std::unique_ptr<Executor> make_executor(const Problem& problem, const Backend& backend) {
  const auto& family = family_of(problem);
  std::map<std::string, clblast::TimedCall> timed;
  for (const auto& name : family.kernels) {
    timed[name] = dynamic_cast<const clblast::LibraryKernel&>(find_kernel(name))
                      .timed_call(stock_problem(name, problem.precision));
  }
  std::vector<Shape> expected;  // in every trial
  if (is_spread(problem)) {
    for (const auto& call :
         spread_calls(family, problem.precision, backend.device()).domain.shapes) {
      if (!call.is_held_out && !call.is_costly) expected.push_back(call.shape);
    }
  }
  return clblast::make_family_executor(problem.precision, family.tables(), std::move(timed),
                                       std::move(expected), opencl::Backend::from(backend));
}

Problem stock_problem(const std::string& kernel, Precision precision) {
  return {kernel, precision, find_kernel(kernel).info().default_arguments};
}

Shape stock_shape(const std::string& kernel) { return {{clblast::kernel_key, kernel}}; }

double bytes_of(const Shape& shape, Precision precision) {
  if (is_whole_call(shape))
    return extent_of(shape).elements * static_cast<double>(element_bytes(precision));
  const auto kernel = to_text(shape.at(clblast::kernel_key));
  return find_kernel(kernel).footprint(stock_problem(kernel, precision)).total_bytes;
}

double bytes_of(const Domain& domain, Precision precision) {
  double sum = 0;
  for (const auto& call : domain.shapes) sum += bytes_of(call.shape, precision);
  return sum;
}

FamilyCalls spread_calls(const Family& family, Precision precision, const Device& device) {
  FamilyCalls calls{{problem_name, precision, {{"family", family.name}, {"calls", spread_name}}}};
  auto& shapes = calls.domain.shapes;
  shapes.clear();
  for (const auto& kernel : family.kernels) shapes.push_back({stock_shape(kernel), 0});
  for (auto call : clblast::spread_of(family.name, device)) {
    // Dot and Ger have other names for complex numbers.
    if (!form_of(call.shape).exists(precision)) call.shape["routine"] = family.name + "u";
    call.shape = overlay(completed(call.shape), call.shape);
    const double bytes = bytes_of(call.shape, precision);
    if (bytes > static_cast<double>(device.max_allocation) ||
        bytes + bytes_of(calls.domain, precision) >
            most_of_device_memory * static_cast<double>(device.global_memory))
      continue;
    shapes.push_back(std::move(call));
  }
  return calls;
}

std::vector<WeightedShape> fit_to_budget(JobContext context, FamilyCalls& calls,
                                         const Configuration& own, double budget_s) {
  context.observer.stage("timing the current parameters");
  const double each_s = seconds_per_operation(context, calls, own);
  const auto turn_s = [&](const WeightedShape& call) {
    return turn_overhead_s + each_s * extent_of(call.shape).operations;
  };
  auto& kept = calls.domain.shapes;
  std::vector<WeightedShape> left;
  double pass_s = 0;
  for (auto& call : std::exchange(kept, {})) {
    const bool fits =
        pass_s + turn_s(call) <= budget_s * (kept.empty() ? lone_call_share : pass_share);
    if (fits) pass_s += turn_s(call);
    (fits ? kept : left).push_back(std::move(call));
  }
  if (kept.empty()) {
    throw BudgetError(fmt::format(
        "the budget is too short for any of these calls; give a larger --budget, at least {:.0f} "
        "times this one",
        std::ceil(turn_s(std::ranges::min(left, {}, turn_s)) / (budget_s * lone_call_share))));
  }
  // With counts, the calls that have the most work come first.
  for (auto i = most_sampled; i < kept.size(); ++i) kept[i].is_costly = true;
  return left;
}

// A CPU driver compiles each kernel at its first launch; a GPU's compiles them all at once.
Job family_job(const FamilyCalls& calls, const Device& device, const Configuration& own) {
  const auto& family = family_of(calls.problem);
  Job job{.problem = calls.problem, .baseline = own, .base = own, .domain = calls.domain};
  job.can_serve = [&family, shapes = calls.domain.shapes](const Configuration& set, std::size_t i) {
    return can_serve(family, set, shapes[i].shape);
  };
  if (is_spread(calls.problem)) job.must_not_lose = job.domain.all();
  job.baseline_builds = family.has_paths() ? 5 : static_cast<double>(family.kernels.size());
  job.table_check = {.builds = family.has_paths() && !device.is_cpu() ? 4.0 : 1.5};
  return job;
}

void place_part(Part& part, const std::string& kernel, const Job& job, const Device& device) {
  const auto& family = family_of(job.problem);
  const auto path = path_of_kernel(family, kernel);
  part.prefix = find_kernel(kernel).info().table + ".";
  part.fixed = clblast::on_path({}, path);
  part.starts_at_first = is_spread(job.problem);
  part.shapes = part.sample = part.aim = {};
  for (const auto i : job.domain.all()) {
    const auto& [shape, weight, is_held_out, is_costly] = job.domain.shapes[i];
    if (!is_affected(shape, kernel)) continue;
    part.shapes.push_back(i);
    if (is_held_out || is_costly) continue;
    // Each form of the direct kernel takes a CPU's driver seconds to compile.
    if (path == Path::direct && device.is_cpu() && part.starts_at_first && weight > 0 &&
        !has_usual_form(shape)) {
      part.builds_in_final = part.verification.builds = 1;  // the other two
      continue;
    }
    part.sample.push_back(i);
    if (weight > 0) part.aim.push_back(i);
  }
  // A CPU's driver compiles Gemm's siblings in a fraction of the time of the direct kernel's
  // trials.
  if (path != Path::by_threshold && device.is_cpu()) part.verification.builds_beside /= 3;
  if (!is_spread(job.problem))
    part.verification = {.builds = job.table_check.builds, .builds_beside = 2};
  if (!is_spread(job.problem) || path == Path::by_threshold) return;

  // In CLBlast's files, each kernel gets the calls on its side of the library's threshold.
  const auto side = on_side(job, part.aim, path);
  if (part.restriction) {
    part.restriction->shapes = side.empty() ? part.aim : side;
    part.restriction->weight = 0.5;
  } else if (path == Path::direct && !side.empty()) {
    part.aim = side;
  }
}

std::vector<std::string> routines_of(const Domain& domain) {
  std::set<std::string> names;
  for (const auto& call : domain.shapes) {
    if (is_whole_call(call.shape)) names.insert(form_of(call.shape).routine);
  }
  return {names.begin(), names.end()};
}

std::map<Configuration, Costs> plain_times(JobContext context, const Job& job,
                                           const std::vector<Finalist>& finalists) {
  std::map<Configuration, Costs> times;
  std::vector<Request> requests;
  std::vector<Indices> timed;
  for (const auto& finalist : finalists) {
    times[finalist.set()] = finalist.costs;
    if (!family_of(job.problem).has_paths()) continue;
    auto shapes = job.served(finalist.set(), job.domain.all());
    std::erase_if(shapes, [&](std::size_t i) {
      const auto& [rounds, samples, metrics, clock] = finalist.entrant.shapes[i];
      return value_or<std::int64_t>(metrics, scratch_metric, 0) == 0 ||
             !is_whole_call(job.domain.shapes[i].shape) ||
             (finalist.set() == job.baseline && !job.domain.shapes[i].shape.contains("path")) ||
             std::ranges::count(finalist.losses, i) > 0;
    });
    if (shapes.empty()) continue;
    for (auto& shape : requests.emplace_back(job.request(finalist.set(), shapes)).shapes)
      shape[clblast::fresh_scratch_key] = true;
    timed.push_back(std::move(shapes));
  }
  // The first round runs beside other workers' builds, so it must not decide a set's fate alone.
  RaceRules rules{.deadline_s = context.runner.now() + longest_plain_race_s,
                  .min_rounds = 3,
                  .max_rounds = 7,
                  .plan = job.plan(plan_for_many_shapes),
                  .has_many_shapes = true};
  rules.plan.is_checked = false;
  auto shapes = timed.begin();
  for (const auto& entrant : race(context.runner, std::move(requests), rules).entrants) {
    auto timing = entrant.shapes.begin();
    for (const auto i : *shapes++) {
      auto& ms = times[entrant.configuration][i];
      ms = entrant.failure ? HUGE_VAL : std::max(ms, median(timing++->rounds));
    }
  }
  return times;
}

}  // namespace tuner::kernels::calls
