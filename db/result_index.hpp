// Finds the winners, dispatch tables and verdicts. It takes one pass each over the runs, the checks
// and the finalists, and reads samples, thresholds and dispatch tables only of the runs that it
// returns.
#pragma once

#include <deque>

#include "db/check_history.hpp"
#include "db/row_reader.hpp"

namespace tuner::db {

// A winner has hundreds of samples, which take as long to read as all the rest.
enum class Samples { read, skip };

class ResultIndex {
 public:
  // Of all kernels, if the name is empty.
  explicit ResultIndex(const Database& database, const std::string& kernel = "");
  ResultIndex(const ResultIndex&) = delete;
  ResultIndex& operator=(const ResultIndex&) = delete;

  [[nodiscard]] const Database& database() const { return database_; }

  // As the functions of queries.hpp.
  [[nodiscard]] std::vector<Winner> winners(Samples samples = Samples::read,
                                            const Criterion& criterion = Shape()) const;
  [[nodiscard]] std::vector<Winner> run_winners(Samples samples = Samples::read) const;
  [[nodiscard]] std::vector<StoredTable> dispatch_tables() const;
  [[nodiscard]] std::vector<Verdict> local_verdicts() const;

  // Of any set that the run has tried.
  [[nodiscard]] Judgement judge(const std::string& run_id, const Configuration& set) const;

 private:
  using Runs = std::vector<const IndexedRun*>;

  template <typename Result>
  struct Found {
    Result result;
    const IndexedRun* run;
    Judgement judgement;
  };

  void read_runs(const std::string& kernel);
  void read_links();
  [[nodiscard]] bool has_one_kernel(const IndexedRun& run) const;
  void read_finalist(IndexedRun& run, const Row& row);
  [[nodiscard]] Subject subject_of(const IndexedRun& run) const;
  void sort_by_precedence(Runs& runs) const;
  [[nodiscard]] bool have_one_model(const IndexedRun& a, const IndexedRun& b) const;
  [[nodiscard]] std::optional<Found<Winner>> read_winner(const IndexedRun& run,
                                                         Samples samples) const;
  [[nodiscard]] std::optional<Found<StoredTable>> read_table(const IndexedRun& run) const;

  template <typename Result, typename Read>
  std::vector<Result> current(Runs runs, const Read& read) const;
  template <typename Result>
  static std::vector<Result> latest_first(std::deque<Found<Result>> found);

  const Database& database_;
  mutable SubjectReader subjects_;
  mutable std::map<std::pair<int, int>, bool> matches_;  // by the two runs' hardware
  Interner texts_;
  std::deque<IndexedRun> runs_;
  std::unordered_map<std::string_view, IndexedRun*> by_id_;
  CheckHistory checks_;
};

}  // namespace tuner::db
