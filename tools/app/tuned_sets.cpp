#include "tools/app/tuned_sets.hpp"

#include <algorithm>

#include "kernels/catalogue.hpp"
#include "kernels/spec/sizes.hpp"
#include "kernels/spec/t1/in_memory.hpp"
#include "tools/app/dispatch/safe_sets.hpp"
#include "tools/app/selection.hpp"

namespace tuner::app {

TunedSets::TunedSets(const std::filesystem::path& database, const Device& device,
                     const std::string& kernel, Precision precision, const Shape& criterion)
    : kernel_(kernel) {
  const db::Database opened(database, db::Access::read);
  const db::ResultIndex index(opened, kernel);
  auto winners = index.winners(db::Samples::skip, criterion);
  std::erase_if(winners, [&](const db::Winner& winner) {
    const auto& [stored, software, problem] = winner.subject;
    return winner.source || !belongs_to(winner, device) || stored.driver != device.driver ||
           (problem.precision != precision && problem.precision != Precision::unstated);
  });
  // A user's kernel may have a built-in one's name. The latest result decides which is meant.
  is_built_in_ = !winners.empty() && !kernels::spec::is_source(winners.front().subject.problem);
  for (const auto& winner : winners) {
    if (kernels::spec::is_source(winner.subject.problem) == is_built_in_) continue;
    is_built_in_ ? add_built_in(index, winner) : add_users(index, winner);
  }
}

void TunedSets::add_users(const db::ResultIndex& index, const db::Winner& winner) {
  const auto& [device, software, problem] = winner.subject;
  const bool is_in_memory = software.path.starts_with(kernels::spec::path_in_memory());
  auto& tuned = all_.emplace_back(
      Tuned{is_in_memory ? software.path
                         : to_text(problem.arguments.at(kernels::spec::identity_argument))});
  if (!winner.verified) return;
  tuned.winner = winner.standing.configuration;
  for (const auto& sizes : kernels::spec::sizes_of(problem)) tuned.by_size[sizes] = *tuned.winner;
  if (!winner.spread) return;
  for (const auto& call : winner.spread->calls) {
    const auto& set = winner.spread->set_at(call.set);
    if (call.ms_under(call.set) > 0 && !index.judge(winner.run_id, set).has_failed)
      tuned.by_size[call.shape] = set;
  }
}

// A program sets CLBlast's parameters for all its calls, so they must break none.
void TunedSets::add_built_in(const db::ResultIndex& index, const db::Winner& winner) {
  const auto& problem = winner.subject.problem;
  if (!winner.verified) return;
  const auto standing = kernels::clblast_kernel_of(problem) != nullptr
                            ? SafeSets(index, winner).best()
                            : winner.standing;
  if (!standing) return;
  Tuned tuned{.winner = standing->configuration, .serves_all_sizes = winner.spread != nullptr};
  if (!winner.spread)
    tuned.by_size[with_criterion(problem, {}).arguments] = standing->configuration;
  all_.push_back(std::move(tuned));
}

const Configuration* TunedSets::at(const Shape& sizes, const std::string& label) const {
  const auto first = std::ranges::find_if(all_, [&](const Tuned& tuned) {
    return label.empty() || tuned.version.starts_with(kernels::spec::path_in_memory(label));
  });
  if (first == all_.end()) return nullptr;
  const auto wanted = is_built_in_ ? kernels::find_kernel(kernel_).arguments(sizes) : sizes;
  const Configuration* for_all_sizes = nullptr;
  for (const auto& tuned : std::span(first, all_.end())) {
    if (tuned.version != first->version || !tuned.winner) continue;
    if (tuned.serves_all_sizes && for_all_sizes == nullptr) for_all_sizes = &*tuned.winner;
    if (sizes.empty() && !is_built_in_) return &*tuned.winner;
    if (const auto found = tuned.by_size.find(wanted);
        found != tuned.by_size.end() && !sizes.empty())
      return &found->second;
  }
  return for_all_sizes == nullptr && sizes.empty() && first->winner ? &*first->winner
                                                                    : for_all_sizes;
}

}  // namespace tuner::app
