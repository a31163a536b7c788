#include "tuner/search/strategy.hpp"

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner {

const std::vector<StrategyEntry>& strategies() {
  static const auto all = Registry<StrategyEntry>::all();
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
