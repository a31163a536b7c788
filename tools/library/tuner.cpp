#include "tuner/tuner.hpp"

#include <dlfcn.h>

#include "kernels/spec/program_text.hpp"
#include "tools/app/tune/tune.hpp"
#include "tools/app/tuned_sets.hpp"

namespace tuner::api {
namespace {

app::Text if_given(const std::string& text) {
  return text.empty() ? std::nullopt : app::Text(text);
}

// The program is installed beside this library.
app::Context context_for(const Options& options) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&if_given), &library);
  app::Context context{std::filesystem::canonical(library.dli_fname).parent_path().parent_path() /
                       "bin/tuner"};
  if (!options.database.empty()) context.database = options.database;
  return context;
}

Shape as_shape(const Sizes& sizes) { return {sizes.begin(), sizes.end()}; }

Parameters as_texts(const Configuration& set) {
  Parameters texts;
  for (const auto& [name, value] : set) texts[name] = kernels::spec::token_text(value);
  return texts;
}

}  // namespace

Result tune(const std::string& kernel, const Sizes& sizes, const Options& options) try {
  app::TuneRequest request{.problem = {kernel}, .device = {if_given(options.device)}};
  request.problem.set_precisions(if_given(options.precision));
  request.problem.set_named_sizes(if_given(to_text(as_shape(sizes))));
  if (request.is_list() || request.device.means_all())
    throw InputError("name one kernel, one precision and one device");
  if (!options.budget.empty())
    request.search.budget_s = app::parse_duration("budget", options.budget);
  if (!options.evaluations.empty())
    request.search.evaluations = app::parse_integer("evaluations", options.evaluations, 1);
  const auto summary = app::tune(context_for(options), request).summaries.front();
  if (!summary.result.shortfall.empty()) throw JobError(summary.result.shortfall);
  const auto& best = summary.result.best;
  Result result{summary.subject.problem.kernel, as_texts(best.configuration), best.time_ms};
  if (const auto& baseline = summary.result.baseline)
    result.speedup = baseline->time_ms / best.time_ms;
  return result;
} catch (const InputError& error) {
  throw std::invalid_argument(error.what());
}

struct Lookup::Stored {
  app::TunedSets sets;
};

Lookup::Lookup(const std::string& kernel, const Options& options) try {
  const auto context = context_for(options);
  const auto device = app::DeviceChoice{if_given(options.device)}.resolve(context);
  const auto precision = parse_precision(if_given(options.precision).value_or("32"));
  stored_ = std::make_shared<Stored>(Stored{{context.database, device, kernel, precision}});
} catch (const InputError& error) {
  throw std::invalid_argument(error.what());
}

std::optional<Parameters> Lookup::best(const Sizes& sizes) const try {
  const auto* found = stored_->sets.at(as_shape(sizes));
  return found != nullptr ? std::optional(as_texts(*found)) : std::nullopt;
} catch (const InputError& error) {
  throw std::invalid_argument(error.what());
}

}  // namespace tuner::api
