#include "kernels/clblast/calls/checks.hpp"

#include <algorithm>
#include <map>

#include "kernels/clblast/build_modes.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/executor.hpp"

namespace tuner::kernels::calls {
namespace {

// A call gets its set whatever its beta is, so each routine's least call is checked with both.
std::vector<Shape> with_either_beta(std::vector<Shape> shapes) {
  std::map<Value, Shape> least;
  for (const auto& shape : shapes) {
    if (!shape.contains("beta_zero") && !shape.contains("batch")) continue;
    auto& kept = least.try_emplace(shape.at("routine"), shape).first->second;
    if (extent_of(shape).operations < extent_of(kept).operations) kept = shape;
  }
  for (auto& [routine, shape] : least) {
    shape["beta_zero"] = 1 - value_or<std::int64_t>(shape, "beta_zero", 1);
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace

std::vector<Check> checks_for(const Configuration& set, std::vector<Shape> shapes,
                              const std::vector<std::string>& routines) {
  using clblast::Path;
  std::vector<Check> checks;
  if (!shapes.empty())
    checks.push_back(
        {.shapes = with_either_beta(std::move(shapes)), .build_mode = clblast::whole_source});
  for (const auto& routine : routines) {
    const auto& form = form_of({{"routine", routine}});
    const bool has_paths = form.family == "gemm" && form.sizes != "nk";
    std::vector<std::string> paths{""};
    if (has_paths && clblast::path_of(set) == Path::by_threshold)
      paths = {"path=direct", "path=indirect"};
    for (const auto& path : paths) {
      // Some check must see the unchanged source.
      auto& check = checks.emplace_back(Check{
          routine + " " + path, {}, checks.empty() ? clblast::whole_source : clblast::reduced});
      for (const auto& text : form.awkward)
        check.shapes.push_back(parse_assignments(text + " routine=" + check.program));
    }
  }
  return checks;
}

std::vector<Check> in_family(const std::string& kernel, std::vector<Check> checks) {
  for (auto& check : checks) {
    for (auto& shape : check.shapes) shape = shape_in_family(kernel, std::move(shape));
  }
  return checks;
}

Shape shape_in_family(const std::string& kernel, Shape shape) {
  if (!shape.contains("routine")) shape[clblast::kernel_key] = kernel;
  return shape;
}

std::vector<CheckedSet> checks_of(const Problem& problem, const DispatchTable& dispatch) {
  std::vector<CheckedSet> sets;
  for (int index = 0; index < std::ssize(dispatch.sets); ++index) {
    std::vector<Shape> shapes;
    for (const auto& call : dispatch.calls) {
      if (call.set == index) shapes.push_back(call.shape);
    }
    const auto& set = dispatch.set_at(index);
    if (is_spread(problem)) shapes.clear();
    const bool serves_others = index == 0 || is_spread(problem);
    sets.push_back(
        {set, checks_for(set, shapes,
                         serves_others ? dispatch.single_serves : std::vector<std::string>())});
  }
  return sets;
}

}  // namespace tuner::kernels::calls
