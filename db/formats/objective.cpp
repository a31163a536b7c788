#include "db/formats/objective.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

constexpr std::size_t most_metrics = 10'000;
constexpr std::size_t most_metric_cells = 100'000'000;

// True if higher is better; empty if the name does not tell.
std::optional<bool> direction_of(std::string_view metric) {
  static constexpr std::array gains{"flop",    "throughput", "bandwidth", "efficiency",
                                    "fitness", "speedup",    "accuracy",  "performance"};
  static constexpr std::array costs{"time", "duration", "latency", "energy", "power",
                                    "cost", "loss",     "error",   "cycles", "joule"};
  const auto name = lower_case(metric);
  const auto has_any = [](const std::string& text, const auto& words) {
    return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
  };
  if (name.find("efficiency") != std::string::npos) return true;
  const auto slash = std::min(name.find('/'), name.size());
  const auto amount = name.substr(0, slash);
  const auto per = name.substr(slash);
  const bool is_gain = has_any(amount, gains);
  const bool is_cost = has_any(amount, costs);
  if (is_gain != is_cost) return is_gain;
  const bool is_rate = per == "/s" || per == "/w" || per == "/j";
  return is_rate && !is_cost && amount != "j" ? std::optional(true) : std::nullopt;
}

// Every entry of a cache has these, and they are the tuner's own overheads.
bool is_overhead(std::string_view metric) {
  return metric == "compile_time" || metric == "benchmark_time" || metric == "verification_time" ||
         metric == "strategy_time" || metric == "framework_time";
}

}  // namespace

bool is_time(std::string_view metric) { return metric == "time" || metric == "TotalDuration"; }

void Metrics::set(std::size_t row, std::string_view name, double value) {
  auto column = columns_.find(name);
  if (column == columns_.end()) {
    column = columns_.try_emplace(std::string(name)).first;
    if (chosen_ ? name == chosen_->name : direction_of(name) && !is_overhead(name))
      column->second.emplace();
  }
  if (auto& values = column->second) {
    cells_ += row + 1 - values->size();
    values->resize(row + 1, NAN);
    values->back() = value;
  }
  if (columns_.size() > most_metrics || cells_ > most_metric_cells)
    throw InputError("it has too many measurements; split the file");
}

std::optional<Scores> Metrics::take(const std::string& named, std::size_t rows) {
  const auto& name = chosen_ ? chosen_->name : named;
  if (name.empty() || is_time(name) || lower_case(name) == "time") {
    if (chosen_ && chosen_->is_maximized) throw InputError("the time can only be minimized");
    return std::nullopt;
  }
  const auto is_maximized = chosen_ ? chosen_->is_maximized : direction_of(name);
  if (!is_maximized) {
    throw InputError(
        fmt::format("its objective is '{0}', and it does not say whether higher is better; give "
                    "--maximize '{0}' or --minimize '{0}'",
                    name));
  }
  auto& values = columns_[name];
  if (!values) {
    throw InputError(fmt::format(
        "no result has a number for the objective '{}'; --minimize time takes the fastest", name));
  }
  values->resize(rows, NAN);
  return Scores{{name, *is_maximized}, std::move(*values)};
}

}  // namespace tuner::db
