// The best stored set for a device, kernel, precision and size.
#pragma once

#include <set>

#include "db/queries.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/serve/exchange.hpp"

namespace tuner::service {

// Holds all that a lookup would otherwise work out for each winner.
class WinnerIndex {
 public:
  explicit WinnerIndex(std::vector<db::Winner> winners);
  WinnerIndex(const WinnerIndex&) = delete;
  WinnerIndex& operator=(const WinnerIndex&) = delete;

  [[nodiscard]] const std::vector<db::Winner>& winners() const { return winners_; }  // by merit

  // Throws Refusal and InputError.
  [[nodiscard]] Reply look_up(Query& query, const std::vector<Device>& present) const;

 private:
  struct Entry {
    const db::Winner* winner;
    std::string hardware;
    bool is_doubtful;  // known to be wrong somewhere, and not verified
  };

  struct Model {
    std::set<std::string> names;  // in lower case
    std::set<std::string> ids;
    std::vector<Entry> entries;
  };

  using Models = std::map<std::string, Model>;

  [[nodiscard]] Problem problem_for(const app::ProblemChoice& choice) const;
  static const Model* model_named(const Models& models, const std::string& word);

  std::vector<db::Winner> winners_;
  std::map<std::tuple<std::string, Precision, bool>, Models> by_kernel_;  // true for native ones
};

}  // namespace tuner::service
