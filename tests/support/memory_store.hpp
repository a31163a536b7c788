#pragma once

#include "tuner/job/trial_store.hpp"

namespace tests {

struct MemoryStore final : tuner::TrialStore {
  std::vector<tuner::Trial> earlier_trials() override { return searched; }
  std::optional<tuner::Configuration> earlier_winner() override { return std::nullopt; }
  void note_launch(const tuner::Configuration& set) override { launches.push_back(set); }
  void add_trial(tuner::Purpose purpose, const tuner::Trial& trial, double /*at_s*/) override {
    (purpose == tuner::Purpose::search ? searched : others).push_back(trial);
  }
  void add_final(const std::vector<tuner::Standing>& standings) override {
    finals.push_back(standings);
  }

  std::vector<tuner::Configuration> launches;
  std::vector<tuner::Trial> searched;
  std::vector<tuner::Trial> others;
  std::vector<std::vector<tuner::Standing>> finals;
};

}  // namespace tests
