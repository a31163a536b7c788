#include "db/digest.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tuner/json.hpp"
#include "tuner/text.hpp"

namespace tuner::db {

std::optional<double> Digest::time_ms(std::uint64_t key) const {
  const auto found = std::ranges::lower_bound(entries, key, {}, &DigestEntry::key);
  if (found == entries.end() || found->key != key) return std::nullopt;
  return found->time_ms;
}

std::uint64_t configuration_key(const Configuration& configuration) {
  return stable_hash(dump(configuration));
}

Digest make_digest(const std::string& run_id, const ResultTable& table,
                   const std::vector<std::uint32_t>& sequences) {
  Digest digest{.run_id = run_id, .effects = table.effects()};
  auto& entries = digest.entries;
  for (std::uint32_t row = 0; row < table.size(); ++row) {
    entries.push_back(
        {stable_hash(table.configuration_json(row)),
         is_failure(table.status(row)) ? HUGE_VALF : static_cast<float>(table.time_ms(row)),
         sequences.empty() ? row : sequences[row]});
  }
  // Of a configuration's trials a failure stands, or else the last.
  std::ranges::sort(entries, {}, [](const DigestEntry& entry) {
    return std::tuple(entry.key, std::isfinite(entry.time_ms), ~entry.sequence);
  });
  entries.erase(std::ranges::unique(entries, {}, &DigestEntry::key).begin(), entries.end());
  digest.results = std::ssize(entries);
  return digest;
}

Digest digest_trials(const Database& database, const std::string& run_id) {
  ResultTable table;
  std::vector<std::uint32_t> sequences;
  database.query(
      "SELECT sequence, configuration, status, time_ms FROM trials WHERE run_id = ? AND (time_ms > "
      "0 "
      "OR status NOT IN ('ok', 'cut short'))",
      {run_id}, [&](const Row& row) {
        table.add(Json::parse(row.text("configuration")), parse_status(row.text("status")),
                  row.real("time_ms"));
        sequences.push_back(static_cast<std::uint32_t>(row.integer("sequence")));
      });
  return make_digest(run_id, table, sequences);
}

void store_digest(Database& database, const Digest& digest) {
  const auto bytes = std::as_bytes(std::span(digest.entries));
  database.execute(
      "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?)",
      {digest.run_id, digest.results, dump(digest.effects), Blob(bytes.begin(), bytes.end())});
}

Digest load_digest(const Database& database, const std::string& run_id) {
  std::optional<Digest> digest;
  database.query("SELECT * FROM digests WHERE run_id = ?", {run_id}, [&](const Row& row) {
    digest = {run_id, row.integer("results"), Json::parse(row.text("effects"))};
    const auto bytes = row.blob("times");
    digest->entries.resize(bytes.size() / sizeof(DigestEntry));
    std::ranges::copy(bytes.first(digest->entries.size() * sizeof(DigestEntry)),
                      std::as_writable_bytes(std::span(digest->entries)).begin());
  });
  return digest ? std::move(*digest) : digest_trials(database, run_id);
}

}  // namespace tuner::db
