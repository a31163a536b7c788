#include "tuner/search/strategy.hpp"

#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner {

// Each is defined in the file of its name.
std::unique_ptr<Strategy> make_guided(const StrategySetup& setup);
std::unique_ptr<Strategy> make_annealing(const StrategySetup& setup);
std::unique_ptr<Strategy> make_genetic(const StrategySetup& setup);
std::unique_ptr<Strategy> make_random(const StrategySetup& setup);
std::unique_ptr<Strategy> make_exhaustive(const StrategySetup& setup);

const std::vector<StrategyEntry>& strategies() {
  static const std::vector<StrategyEntry> all{{"guided", make_guided},
                                              {"annealing", make_annealing},
                                              {"genetic", make_genetic},
                                              {"random", make_random},
                                              {"exhaustive", make_exhaustive}};
  return all;
}

const StrategyEntry& find_strategy(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& entry : strategies()) {
    if (entry.name == lower_case(name)) return entry;
    names.push_back(entry.name);
  }
  throw InputError("unknown strategy '" + name + "'; choose from " + join(names));
}

}  // namespace tuner
