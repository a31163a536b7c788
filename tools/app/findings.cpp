#include "tools/app/findings.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"

namespace tuner::app {

std::string Rates::unit() const {
  if (gb_per_s) return "GB/s";
  return gflops ? "GFLOPS" : "";
}

std::string Rates::figure() const {
  const auto rate = gb_per_s ? gb_per_s : gflops;
  return rate ? fmt::format("{:.{}f}", *rate, *rate < 1 ? 4 : 1) : "";
}

std::string Rates::text() const { return unit().empty() ? "" : figure() + " " + unit(); }

Rates rates(const Problem& problem, double time_ms) {
  const auto* kernel = kernels::kernel_of(problem);
  if (kernel == nullptr) return {};
  const auto rate = [&](double amount) {
    return amount > 0 ? std::optional(amount / time_ms / 1e6) : std::nullopt;
  };
  const auto work = kernel->work(problem);
  return {rate(work.operations), rate(work.bytes)};
}

std::vector<std::string> warnings(const Problem& problem, const Configuration& set) {
  const auto* kernel = kernels::known_kernel(problem.kernel);
  if (kernel == nullptr || problem.precision == Precision::unstated) return {};
  std::vector<std::string> texts;
  for (const auto& defect : kernel->defects(set)) texts.push_back(defect.text);
  return texts;
}

bool is_sweep(const Problem& problem) {
  const auto* kernel = kernels::known_kernel(problem.kernel);
  return kernel != nullptr && problem.precision != Precision::unstated &&
         kernel->info().method == kernels::Method::sweep;
}

bool has_score_for_time(const db::Winner& winner) {
  return winner.source && !winner.threshold && is_sweep(winner.subject.problem);
}

std::string verification_text(const db::Winner& winner) {
  if (winner.verified) return "yes";
  if (winner.has_failed)
    return winner.source ? "NO: it failed a check" : "NO: it failed a later check; tune again";
  return "not verified here (imported)";
}

}  // namespace tuner::app
