// The verifications and wrong results that a database holds, and what follows from them for a set.
//
// A check made with this database is local. It is ordered by its place in the table, so a wrong
// clock does not matter. An imported check never affects a local run, and any local check overrides
// it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tuner/core/result.hpp"

namespace tuner::db {

// Gives equal texts equal numbers.
class Interner {
 public:
  int operator()(std::string_view text);
  [[nodiscard]] int find(std::string_view text) const;  // -1 if it has none
  [[nodiscard]] const std::string& text(int number) const;

 private:
  std::unordered_map<std::string_view, int> numbers_;
  std::deque<std::string> texts_;
};

// The first set of a run's last final that passed its verification, or that another tuner names.
struct IndexedWinner {
  int configuration = 0;
  std::int64_t heat = 0;
  std::int64_t rank = 0;
  Standing standing;  // without its configuration and its samples
  std::optional<double> baseline_ms;
};

// What is kept in memory of each run. The numbers are an Interner's.
struct IndexedRun {
  std::string id;
  std::string started_at;
  std::string imported_at;  // empty for a local run
  std::size_t place = 0;    // in the table
  int source = 0;           // of an import
  int device_row = 0;
  int library_path = 0;
  int problem = 0;
  int checked_problem = 0;  // without its criterion, since a set is right or wrong under all
  int hardware = 0;
  int identity = 0;  // of the device
  int library = 0;   // with its build options
  bool is_other_tuners = false;
  bool has_final = false;
  bool has_table = false;
  bool has_threshold = false;
  std::vector<int> passed_sets;  // in its verifications
  std::vector<int> failed_sets;
  std::optional<IndexedWinner> winner;
  std::optional<std::pair<std::int64_t, double>> baseline;  // its last heat, and its time there
  std::string part_of;
  std::string final_of;
  double operations = 0;
  double bytes = 0;

  [[nodiscard]] bool is_imported() const { return !imported_at.empty(); }

  // No run began after its import, whatever its machine's clock said.
  [[nodiscard]] const std::string& date() const {
    return is_imported() && imported_at < started_at ? imported_at : started_at;
  }
};

struct StoredCheck {
  const IndexedRun* run = nullptr;
  int configuration = 0;
  bool passed = false;

  // For two local or two imported checks. Within one run, a failure counts as the later.
  [[nodiscard]] bool is_after(const StoredCheck& other) const;
};

struct Judgement {
  bool verified = false;
  bool has_failed = false;
  bool is_checked_since_import = false;
};

class CheckHistory {
 public:
  using SameModel = std::function<bool(const IndexedRun&, const IndexedRun&)>;

  // It tells which local checks count for an imported run.
  explicit CheckHistory(SameModel same_model) : same_model_(std::move(same_model)) {}

  // The run must outlive this.
  void add(const IndexedRun& run, int configuration, bool passed);

  // Of a set that `run` names.
  [[nodiscard]] Judgement judge(const IndexedRun& run, int set) const;

  // Whether a set that an imported run has verified has passed here since the import.
  [[nodiscard]] bool confirms_a_set_of(const IndexedRun& run) const;

  // The last local check of each set, problem, device and library; the latest first.
  [[nodiscard]] std::vector<StoredCheck> local_checks() const;

 private:
  // Problem, configuration, imported, hardware, library and identity.
  using Key = std::tuple<int, int, bool, int, int, int>;

  [[nodiscard]] const StoredCheck* last_local_check(const IndexedRun& run, int configuration) const;
  [[nodiscard]] bool has_standing_failure(const IndexedRun& run, int configuration) const;

  SameModel same_model_;
  std::map<Key, StoredCheck> last_;
  std::unordered_set<int> local_problems_;
};

}  // namespace tuner::db
