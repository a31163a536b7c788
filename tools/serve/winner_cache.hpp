// The winners in memory, since deriving them takes a thousand times as long as a lookup may.
#pragma once

#include <mutex>

#include "tools/serve/lookup.hpp"

namespace tuner::service {

class WinnerCache {
 public:
  using Winners = std::shared_ptr<const WinnerIndex>;

  explicit WinnerCache(const std::filesystem::path& database)
      : database_(database, db::Access::read) {}

  // They are up to date, whoever has written to the database, except under change().
  Winners get();

  // Lookups get the old winners, without waiting, until `write` has ended and the new are ready.
  void change(const std::function<void()>& write);

 private:
  void refresh();

  std::mutex refreshing_;  // guards the three that follow
  db::Database database_;
  std::int64_t data_version_ = -1;
  std::string signature_;

  std::mutex mutex_;
  Winners winners_;
  int changes_ = 0;
};

}  // namespace tuner::service
