#include "db/formats/foreign_run.hpp"

#include <cmath>

namespace tuner::db {

std::optional<double> ForeignRun::cost(std::size_t row) const {
  if (is_failure(results.status(row))) return std::nullopt;
  if (!scores) return results.time_ms(row);
  const double value = scores->values[row];
  if (std::isnan(value)) return std::nullopt;
  return scores->objective.is_maximized ? -value : value;
}

std::optional<std::size_t> ForeignRun::best_row() const {
  // A file's times are rounded, so ties are common. The winner that the file names comes first, and
  // the order of the results does not matter.
  const auto precedence = [&](std::size_t row) {
    const bool is_named = overlay(named_winner, results.configuration(row)) == named_winner;
    return std::pair(!is_named, results.configuration(row));
  };
  std::optional<std::size_t> best;
  for (std::size_t row = 0; row < results.size(); ++row) {
    const auto own = cost(row);
    if (!own || (best && own > cost(*best))) continue;
    if (!best || own < cost(*best) || precedence(row) < precedence(*best)) best = row;
  }
  return best;
}

}  // namespace tuner::db
