#include "kernels/clblast/calls/checks.hpp"

#include <algorithm>
#include <map>

#include "kernels/clblast/calls/forms.hpp"
#include "tuner/job/verification.hpp"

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

std::vector<Check> checks_of(const Claim& claim, Fidelity fidelity) {
  std::vector<Check> checks;
  if (!claim.shapes.empty()) checks.push_back({"", with_either_beta(claim.shapes), fidelity});
  const auto quicker = fidelity == Fidelity::untouched ? fidelity : Fidelity::reduced;
  for (const auto& routine : claim.serves) {
    const auto& form = form_of({{"routine", routine}});
    std::vector<std::string> paths{""};
    if (form.family == "gemm" && form.sizes != "nk") paths = {"path=direct", "path=indirect"};
    for (const auto& path : paths) {
      auto& check = checks.emplace_back(Check{routine + " " + path, {}, quicker});
      for (const auto& text : form.awkward)
        check.shapes.push_back(parse_assignments(text + " routine=" + check.program));
    }
  }
  return checks;
}

}  // namespace

std::vector<Claim> claims_of(const DispatchTable& dispatch) {
  std::vector<Claim> claims;
  for (const auto& set : dispatch.sets) claims.push_back({set});
  if (!claims.empty()) claims.front().serves = dispatch.single_serves;
  for (const auto& call : dispatch.calls) {
    if (call.set != own_path)
      claims.at(static_cast<std::size_t>(call.set)).shapes.push_back(call.shape);
  }
  return claims;
}

std::vector<Trial> check_claims(Runner& runner, const Problem& problem,
                                const std::vector<Claim>& claims, Fidelity fidelity,
                                const Limits& limits) {
  std::vector<Request> requests;
  std::vector<Trial> verdicts;
  for (const auto& claim : claims) {
    verdicts.push_back({.configuration = claim.set});
    for (auto& check : checks_of(claim, fidelity)) {
      for (auto& shape : check.shapes) {
        if (fidelity != Fidelity::untouched) shape["scratch"] = std::string("kept");
      }
      requests.push_back(request_for({.problem = problem, .limits = limits}, check, claim.set));
    }
  }
  for (const auto& outcome : run_all(runner, requests)) {
    auto& verdict = *std::ranges::find(verdicts, outcome.configuration, &Trial::configuration);
    verdict.build_s += outcome.build_s;
    verdict.device_s += outcome.device_s;
    if (is_failure(verdict.status) || !is_failure(outcome.status)) continue;
    verdict.status = outcome.status;
    verdict.cause = outcome.cause;
  }
  return verdicts;
}

}  // namespace tuner::kernels::calls
