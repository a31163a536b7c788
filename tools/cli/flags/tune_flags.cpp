#include "tools/cli/flags/tune_flags.hpp"

#include "tools/cli/flags/flag_record.hpp"

namespace tuner::cli {

void TuneFlags::declare(Flags& flags) {
  problem.declare_lists(flags);
  flags.option("--workload", "FILE", workload,
               "Instead of a kernel: the whole calls that a CSV file lists");
  flags.option("--max-sets", "N", most_sets,
               "Of a workload, for each family of routines and precision (default: 4)");
  problem.declare_criterion(flags);
  device.declare(flags);
  search.declare(flags);
  common.declare_library(flags);
  flags.option("--output", "DIR", output,
               "Also export the winners there, as CLBlast's files or a kernel's header");
  flags.toggle("--for-upstream", for_upstream,
               "Also time the stock tuners' sets, outside the budget, for CLBlast's database");
  flags.toggle("--unrestricted", unrestricted,
               "Export the winners even if they make GemmStridedBatched calls wrong");
  common.declare(flags);
  idle.declare(flags);
}

app::TuneRequest TuneFlags::request() const {
  constexpr int most_sets_allowed = 64;
  app::TuneRequest made{problem.choice(),  workload, std::nullopt, device,
                        search.settings(), output,   for_upstream, unrestricted};
  if (most_sets)
    made.most_sets = app::parse_integer("--max-sets", *most_sets, 1, most_sets_allowed);
  return made;
}

Words TuneFlags::words() const {
  auto copy = *this;
  FlagRecord record;
  copy.declare(record);
  auto words = record.words();
  words.insert(words.begin(), "tune");
  return words;
}

}  // namespace tuner::cli
