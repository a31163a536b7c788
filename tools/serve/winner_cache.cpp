#include "tools/serve/winner_cache.hpp"

namespace tuner::service {

WinnerCache::Winners WinnerCache::get() {
  {
    const std::scoped_lock lock(mutex_);
    if (changes_ > 0 && winners_) return winners_;
  }
  refresh();
  const std::scoped_lock lock(mutex_);
  return winners_;
}

void WinnerCache::change(const std::function<void()>& write) {
  const auto count = [this](int step) {
    const std::scoped_lock lock(mutex_);
    changes_ += step;
  };
  count(1);
  try {
    write();
    refresh();
  } catch (...) {
    count(-1);
    throw;
  }
  count(-1);
}

// A search commits every trial, and nearly none of them changes a winner.
void WinnerCache::refresh() {
  const std::scoped_lock lock(refreshing_);
  std::int64_t version = 0;
  database_.query("PRAGMA data_version", {},
                  [&](const db::Row& row) { version = row.integer("data_version"); });
  if (version == data_version_) return;
  std::string signature;
  database_.query(R"sql(
      SELECT printf('%d %s %d %d %s %d', (SELECT count(*) FROM removed_runs),
                    (SELECT group_concat(description) FROM devices), (SELECT max(rowid) FROM finals),
                    (SELECT max(rowid) FROM thresholds), (SELECT max(imported_at) FROM imports),
                    (SELECT count(*) FROM trials
                     WHERE purpose = 'verification' OR status = 'wrong result')) AS signature)sql",
                  {}, [&](const db::Row& row) { signature = row.text("signature"); });
  if (signature != signature_) {
    Winners fresh = std::make_shared<WinnerIndex>(db::winners(database_, "", db::any_criterion));
    const std::scoped_lock publishing(mutex_);
    winners_.swap(fresh);
  }
  signature_ = signature;
  data_version_ = version;
}

}  // namespace tuner::service
