#include "db/digest.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "db/formats/json_reader.hpp"
#include "db/formats/json_view.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

DigestEntry entry(std::int64_t sequence, const std::string& configuration, Status status,
                  double time_ms) {
  return {stable_hash(configuration), is_failure(status) ? HUGE_VALF : static_cast<float>(time_ms),
          static_cast<std::uint32_t>(sequence)};
}

// Keeps one trial of each configuration: a failure if it has one, or else the last.
Digest digest_of(const std::string& run_id, const ResultTable& table,
                 std::vector<DigestEntry> entries) {
  std::ranges::sort(entries, {}, [](const DigestEntry& entry) {
    return std::tuple(entry.key, std::isfinite(entry.time_ms), ~entry.sequence);
  });
  entries.erase(std::ranges::unique(entries, {}, &DigestEntry::key).begin(), entries.end());
  return {run_id, std::ssize(entries), table.effects(), std::move(entries)};
}

}  // namespace

std::optional<double> Digest::time_ms(std::uint64_t key) const {
  const auto found = std::ranges::lower_bound(entries, key, {}, &DigestEntry::key);
  if (found == entries.end() || found->key != key) return std::nullopt;
  return found->time_ms;
}

std::uint64_t configuration_key(const Configuration& configuration) {
  return stable_hash(dump(configuration));
}

Digest make_digest(const ResultTable& table) {
  std::vector<DigestEntry> entries;
  for (std::uint32_t row = 0; row < table.size(); ++row)
    entries.push_back(
        entry(row, table.configuration_json(row), table.status(row), table.time_ms(row)));
  return digest_of("", table, std::move(entries));
}

void DigestBuilder::add(std::int64_t sequence, const std::string& configuration, Status status,
                        double time_ms) {
  ++trials_;
  if (time_ms <= 0 && !is_failure(status)) return;  // a verification
  for (const auto& [name, value] : read_values(configuration)) table_.set(name, value);
  table_.add(status, time_ms);
  entries_.push_back(entry(sequence, configuration, status, time_ms));
}

Digest DigestBuilder::finish() && { return digest_of(run_id_, table_, std::move(entries_)); }

Digest digest_trials(const Database& database, const std::string& run_id) {
  DigestBuilder builder(run_id);
  database.query("SELECT sequence, configuration, status, time_ms FROM trials WHERE run_id = ?",
                 {run_id}, [&](const Row& row) {
                   builder.add(row.integer("sequence"), row.text("configuration"),
                               parse_status(row.text("status")), row.real("time_ms"));
                 });
  return std::move(builder).finish();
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
    digest = {run_id, row.integer("results")};
    const auto effects = read_json(row.text("effects"));
    for (const auto effect : JsonView(effects).elements())
      digest->effects.emplace_back(effect.at(0).text(), effect.at(1).real());
    const auto bytes = row.blob("times");
    digest->entries.resize(bytes.size() / sizeof(DigestEntry));
    const auto room = std::as_writable_bytes(std::span(digest->entries));
    std::copy_n(bytes.data(), room.size(), room.data());
  });
  return digest ? std::move(*digest) : digest_trials(database, run_id);
}

}  // namespace tuner::db
