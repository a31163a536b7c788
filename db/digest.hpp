// What a comparison needs of a run's trials, in 16 bytes each. An imported run, which may have a
// million, has its digest stored; that of a run of our own is made when it is asked for.
#pragma once

#include <optional>

#include "db/database.hpp"
#include "db/result_table.hpp"

namespace tuner::db {

struct DigestEntry {
  std::uint64_t key = 0;  // see configuration_key
  float time_ms = 0;      // infinite for a failure
  std::uint32_t sequence = 0;
};

struct Digest {
  std::string run_id;
  std::int64_t results = 0;
  Effects effects;
  std::vector<DigestEntry> entries;  // one per configuration, ordered by key

  [[nodiscard]] std::optional<double> time_ms(std::uint64_t key) const;
};

std::uint64_t configuration_key(const Configuration& configuration);

Digest make_digest(const ResultTable& table);  // without its run

// Takes a run's trials as the database has them.
class DigestBuilder {
 public:
  explicit DigestBuilder(std::string run_id) : run_id_(std::move(run_id)) {}

  void add(std::int64_t sequence, const std::string& configuration, Status status, double time_ms);
  [[nodiscard]] const std::string& run_id() const { return run_id_; }
  [[nodiscard]] std::int64_t trials() const { return trials_; }
  Digest finish() &&;

 private:
  std::string run_id_;
  std::int64_t trials_ = 0;
  ResultTable table_;
  std::vector<DigestEntry> entries_;
};

Digest digest_trials(const Database& database, const std::string& run_id);

void store_digest(Database& database, const Digest& digest);
Digest load_digest(const Database& database, const std::string& run_id);

}  // namespace tuner::db
