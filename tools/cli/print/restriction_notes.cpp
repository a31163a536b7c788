#include "tools/cli/print/restriction_notes.hpp"

#include <fmt/format.h>

#include "kernels/spaces.hpp"
#include "tools/app/findings.hpp"
#include "tools/cli/print/spread_view.hpp"
#include "tools/cli/print/table.hpp"

namespace tuner::cli {

std::optional<Standing> restricted_standing(const app::Summary& summary) {
  const auto& result = summary.result;
  if (summary.error || kernels::meets(result.best.configuration, summary.restriction))
    return std::nullopt;
  return result.restricted ? result.restricted : result.baseline;
}

std::vector<std::string> restriction_notes(const app::Summary& summary) {
  if (summary.error || summary.restriction.empty() || summary.exports_unrestricted) return {};
  std::vector<std::string> notes;
  const auto add = [&](const std::string& held, const std::string& gain) {
    if (notes.empty()) {
      notes.emplace_back(
          "This result would make some GemmStridedBatched calls wrong. 'tuner run', the header "
          "and\n"
          "the patch prevent that; CLBlast's files cannot.");
    }
    notes.push_back(
        fmt::format("They get {}\nWith 'export --unrestricted' they would be {}.", held, gain));
  };
  const auto gain = [](double slower_ms, double faster_ms, const char* where) {
    return fmt::format("{:.2f}× as fast{}", slower_ms / faster_ms, where);
  };

  const auto& result = summary.result;
  const auto restricted = restricted_standing(summary);
  if (const auto& table = result.table) {
    if (table->sets.size() < 2 || !table->speedups() || app::is_sweep(summary.subject.problem))
      return notes;
    const bool keeps_xgemm = !restricted || restricted->is_baseline;
    add(fmt::format("{}, and no lower threshold. That is\n  {}.",
                    keeps_xgemm
                        ? (restricted ? "xgemm's default parameters" : "the same kernels")
                        : "the best safe parameters,\n  " + to_text(restricted->configuration),
                    speedups_text(summary.subject.problem, *table, 1)),
        gain(table->speedups(0)->mean, table->speedups(1)->mean, " on average"));
    return notes;
  }
  if (restricted && app::is_sweep(summary.subject.problem)) {
    add("the default threshold.",
        gain(restricted->time_ms, result.best.time_ms, " over these sizes"));
    return notes;
  }
  if (restricted && restricted->is_baseline) {
    add("the default parameters; a larger --budget may find better ones that are safe.",
        gain(restricted->time_ms, result.best.time_ms, ""));
  } else if (restricted) {
    add(fmt::format("the best safe parameters, which take {}:\n  {}",
                    format_ms(restricted->time_ms), to_text(restricted->configuration)),
        gain(restricted->time_ms, result.best.time_ms, ""));
  }
  if (const auto& threshold = summary.threshold;
      threshold && threshold->after < threshold->before) {
    const auto& timing = threshold->tuned_size;
    add("the default threshold, under which this size takes the direct path.",
        timing.direct_ms && timing.indirect_ms
            ? gain(*timing.direct_ms, *timing.indirect_ms, " at this size")
            : "faster at this size");
  }
  return notes;
}

}  // namespace tuner::cli
