#include "db/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "db/digest.hpp"
#include "db/row_reader.hpp"
#include "tuner/core/json.hpp"

namespace tuner::db {
namespace {

// Only the latest runs of a subject are read, so that a comparison does not get slower as a
// database ages.
constexpr int most_runs = 256;

// All that is known of one column's configurations.
class ColumnResults {
 public:
  ColumnResults(const Database& database, const Winner& winner, bool by_run)
      : winner_key_(configuration_key(winner.standing.configuration)),
        winner_ms_(winner.standing.time_ms) {
    if (!winner.is_timed()) return;
    std::vector<std::string> runs;
    if (by_run) {
      runs.push_back(winner.run_id);
    } else {
      // Another tuner's file has only the date of its import, which must not matter.
      database.query("SELECT id FROM (" +
                         runs_of_subject(winner.source ? Origin::imported : Origin::local) +
                         ") ORDER BY iif(command = 'import', '', started_at) DESC, id LIMIT " +
                         std::to_string(most_runs),
                     subject_bindings(winner.subject),
                     [&](const Row& row) { runs.push_back(row.text("id")); });
    }
    for (const auto& id : runs) {
      read_or_pass_over(winner.source.has_value(),
                        [&] { digests_.push_back(load_digest(database, id)); });
    }
  }

  [[nodiscard]] const std::vector<Digest>& digests() const { return digests_; }
  [[nodiscard]] std::uint64_t winner_key() const { return winner_key_; }

  [[nodiscard]] std::int64_t results() const {
    std::int64_t sum = 0;
    for (const auto& digest : digests_) sum += digest.results;
    return sum;
  }

  // The latest run that has the set decides, against the winner's time in that run if it has one.
  [[nodiscard]] Slowdown slowdown(std::uint64_t key) const {
    if (key == winner_key_ && winner_ms_ > 0) return 1;
    for (const auto& digest : digests_) {
      if (const auto time_ms = digest.time_ms(key)) return *time_ms / reference_ms(digest);
    }
    return std::nullopt;
  }

  // The same for every set, ordered by key.
  [[nodiscard]] std::vector<DigestEntry> slowdowns() const {
    std::vector<DigestEntry> all;
    for (const auto& digest : digests_) {
      const auto reference = static_cast<float>(reference_ms(digest));
      all.insert(all.end(), digest.entries.begin(), digest.entries.end());
      for (auto& entry : std::span(all).last(digest.entries.size())) entry.time_ms /= reference;
    }
    if (digests_.size() < 2) return all;
    std::ranges::stable_sort(all, {}, &DigestEntry::key);
    all.erase(std::ranges::unique(all, {}, &DigestEntry::key).begin(), all.end());
    return all;
  }

  [[nodiscard]] Configuration configuration(const Database& database, std::uint64_t key) const {
    Configuration found;
    for (const auto& digest : digests_) {
      const auto entry = std::ranges::lower_bound(digest.entries, key, {}, &DigestEntry::key);
      if (entry == digest.entries.end() || entry->key != key) continue;
      database.query("SELECT configuration FROM trials WHERE run_id = ? AND sequence = ?",
                     {digest.run_id, std::int64_t{entry->sequence}},
                     [&](const Row& row) { found = Json::parse(row.text("configuration")); });
      break;
    }
    return found;
  }

 private:
  [[nodiscard]] double reference_ms(const Digest& digest) const {
    const auto time_ms = digest.time_ms(winner_key_);
    return time_ms && std::isfinite(*time_ms) ? *time_ms : winner_ms_;
  }

  std::uint64_t winner_key_;
  double winner_ms_;
  std::vector<Digest> digests_;
};

// The keys of the sets that were right everywhere, each with the product of its slowdowns.
std::vector<std::pair<double, std::uint64_t>> shared_sets(std::span<const ColumnResults> columns) {
  constexpr double largest_score = 1e250;  // so that only a failure is infinite
  std::vector<std::pair<double, std::uint64_t>> shared;
  for (const auto& entry : columns.front().slowdowns())
    shared.emplace_back(entry.time_ms, entry.key);
  for (const auto& column : columns.subspan(1)) {
    if (shared.empty()) break;
    const auto others = column.slowdowns();
    auto other = others.begin();
    for (auto& [score, key] : shared) {
      while (other != others.end() && other->key < key) ++other;
      const bool is_there = other != others.end() && other->key == key && std::isfinite(score);
      score = is_there ? std::min(score, largest_score) * other->time_ms : HUGE_VAL;
    }
    std::erase_if(shared, [](const auto& set) { return !std::isfinite(set.first); });
  }
  return shared;
}

std::optional<Configuration> best_common_set(const Database& database,
                                             std::span<const ColumnResults> columns,
                                             const ComparisonRules& rules) {
  // Each refused set costs a query. A default run of the stock tuner tries fewer sets than this.
  constexpr int most_refused = 2000;
  auto shared = shared_sets(columns);
  std::ranges::make_heap(shared, std::greater{});
  for (int refused = 0; !shared.empty() && refused < most_refused; ++refused, shared.pop_back()) {
    std::ranges::pop_heap(shared, std::greater{});
    auto set = columns.front().configuration(database, shared.back().second);
    if (!rules.may_be_common || rules.may_be_common(set)) return set;
  }
  return std::nullopt;
}

}  // namespace

Comparison compare(const Database& database, std::vector<Winner> winners,
                   const ComparisonRules& rules) {
  Comparison comparison{.problem = winners.at(0).subject.problem};
  std::vector<ColumnResults> results;
  for (const auto& winner : winners) results.emplace_back(database, winner, rules.by_run);
  const auto timed =
      std::span(winners.begin(), std::ranges::find_if_not(winners, &Winner::is_timed));
  const auto& first = winners.front().standing.configuration;
  const bool all_agree = std::ranges::all_of(timed, [&](const Winner& winner) {
    return winner.standing.configuration == first && !winner.has_failed;
  });
  if (timed.size() > 1) {
    comparison.common =
        all_agree && (!rules.may_be_common || rules.may_be_common(first))
            ? first
            : best_common_set(database, std::span(results).first(timed.size()), rules);
  }
  const auto common_key = configuration_key(comparison.common.value_or(Configuration{}));

  for (std::size_t i = 0; i < winners.size(); ++i) {
    const auto& own = results[i];
    ComparedColumn column{.winner = std::move(winners[i]), .results = own.results()};
    if (!own.digests().empty())
      column.effects = std::ranges::max_element(own.digests(), {}, &Digest::results)->effects;
    if (comparison.common) column.of_common = own.slowdown(common_key);
    if (results.size() <= most_crossed_columns) {
      for (const auto& other : results)
        column.of_winners.push_back(own.slowdown(other.winner_key()));
    }
    comparison.columns.push_back(std::move(column));
  }
  return comparison;
}

}  // namespace tuner::db
