// One run in the database, and the earlier ones that it may build on.
#pragma once

#include <string>

#include "db/database.hpp"
#include "db/queries.hpp"
#include "tuner/job/trial_store.hpp"

namespace tuner::db {

std::string new_uuid();

// Changes when the machine restarts.
std::string current_boot_id();

struct RunInfo {
  std::string command;
  Subject subject;
  NamedValues settings;
  std::string boot_id = current_boot_id();
  bool shares_search = false;  // with the runs on devices of the same model and driver
};

// Both are for use within a transaction. The first returns false if the id is taken.
bool insert_run(Database& database, const std::string& id, const RunInfo& info);
void insert_final(Database& database, const std::string& run_id, std::int64_t heat,
                  const std::vector<Standing>& standings);

class RunRecord final : public TrialStore {
 public:
  RunRecord(Database& database, RunInfo info);
  RunRecord(const RunRecord&) = delete;
  RunRecord& operator=(const RunRecord&) = delete;
  ~RunRecord() override;

  [[nodiscard]] const std::string& id() const { return id_; }

  std::vector<Trial> earlier_trials() override;
  std::optional<Configuration> earlier_winner() override;
  std::vector<Trial> shared_trials() override;
  void note_launch(const Configuration& configuration) override;
  void add_trial(Purpose purpose, const Trial& trial, double at_s) override;
  void add_final(const std::vector<Standing>& standings) override;
  void add_threshold(const Threshold& threshold);
  void add_settings(const NamedValues& settings);
  void add_table(const DispatchTable& dispatch);

 private:
  void record_interrupted_launches();

  Database& database_;
  RunInfo info_;
  std::string id_;
  std::int64_t trials_ = 0;
  std::int64_t heats_ = 0;
  std::int64_t last_shared_row_ = 0;
};

}  // namespace tuner::db
