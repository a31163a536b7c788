#include "tools/app/findings.hpp"

#include <fmt/core.h>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/peaks.hpp"
#include "kernels/spec/t1/in_memory.hpp"

namespace tuner::app {
namespace {

kernels::Work work_of(const db::Winner& winner) {
  const auto* kernel = kernels::kernel_of(winner.subject.problem);
  return kernel != nullptr ? kernel->work(winner.subject.problem)
                           : kernels::Work{winner.operations, winner.bytes};
}

}  // namespace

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
  return rates({.subject = {.problem = problem}, .standing = {.time_ms = time_ms}});
}

Rates rates(const db::Winner& winner) {
  const auto rate = [&](double amount) {
    return amount > 0 && winner.is_timed() ? std::optional(amount / winner.standing.time_ms / 1e6)
                                           : std::nullopt;
  };
  const auto work = work_of(winner);
  return {rate(work.operations), rate(work.bytes)};
}

bool has_rates(const Problem& problem) { return !rates(problem, 1).unit().empty(); }

std::string ShareOfLimit::text() const {
  return fmt::format("{:.{}f}% of the device's {:.0f} {}{}", 100 * share, share < 0.1 ? 1 : 0, peak,
                     is_memory_bound ? "GB/s" : "GFLOPS",
                     share <= 1        ? ""
                     : is_memory_bound ? ", since its data fits the caches"
                                       : ", which were measured on its plain arithmetic units");
}

// A kernel that states no traffic must at least move its buffers once.
std::optional<ShareOfLimit> share_of_limit(const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const auto arithmetic = device.peaks.find(kernels::peaks::arithmetic(problem.precision));
  const auto bandwidth = device.peaks.find(kernels::peaks::bandwidth);
  if (arithmetic == device.peaks.end() || bandwidth == device.peaks.end() || !has_time(winner) ||
      arithmetic->second <= 0 || bandwidth->second <= 0)
    return std::nullopt;
  auto [operations, bytes, items] = work_of(winner);
  if (operations + bytes <= 0) return std::nullopt;
  if (const auto* kernel = kernels::kernel_of(problem);
      bytes <= 0 && kernel != nullptr && !problem.user_kernel)
    bytes = kernel->footprint(problem).total_bytes;
  const double computing_ms = operations / arithmetic->second / 1e6;
  const double moving_ms = bytes / bandwidth->second / 1e6;
  const bool is_memory_bound = moving_ms > computing_ms;
  return ShareOfLimit{
      std::max(computing_ms, moving_ms) / winner.standing.time_ms, is_memory_bound,
      (is_memory_bound ? bandwidth : arithmetic)->second,
      operations > 0 && bytes > 0 ? std::optional(operations / bytes) : std::nullopt};
}

std::string title_of(const db::Subject& subject, const NamedValues& settings) {
  const auto& [device, software, problem] = subject;
  if (problem.kernel == kernels::calls::problem_name && problem.arguments.contains("family")) {
    const auto family = to_text(problem.arguments.at("family"));
    if (!problem.arguments.contains("calls") || kernels::calls::is_spread(problem))
      return "CLBlast's dispatch table of " + family;
    const auto unnamed = "workload " + to_text(problem.arguments.at("calls"));
    return fmt::format("{} ({})", value_or(settings, "workload", unnamed), family);
  }
  const bool has_file = kernels::spec::is_source(problem) && !software.path.empty() &&
                        !software.path.starts_with(kernels::spec::path_in_memory());
  return has_file ? std::filesystem::path(software.path).filename().string() : problem.kernel;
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

bool has_time(const db::Winner& winner) {
  return winner.is_timed() &&
         (!winner.source || winner.threshold || !is_sweep(winner.subject.problem));
}

std::string verification_text(const db::Winner& winner) {
  if (winner.verified) return "yes";
  if (!winner.is_timed()) return "no (from CLBlast's source)";
  if (winner.has_failed)
    return winner.source ? "NO: it failed a check" : "NO: it failed a later check; tune again";
  return "not verified here (imported)";
}

}  // namespace tuner::app
