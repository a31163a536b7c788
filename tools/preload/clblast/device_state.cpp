#include "tools/preload/clblast/device_state.hpp"

#include <algorithm>

#include "tools/preload/clblast/messages.hpp"

namespace tuner::preload {
namespace {

constexpr const char* threshold_table = "GemmRoutine";  // overridden along with any of Gemm's
constexpr const char* by_program = "the program sets its own parameters";

}  // namespace

DeviceState::DeviceState(const Library& library, cl_device_id device, Target target, bool verbose)
    : library_(library), device_(device), target_(std::move(target)), verbose_(verbose) {}

const ParameterScope* DeviceState::choose(const Call& call, std::size_t alignment) {
  if (!has_begun_) begin();
  const auto* fastest = fastest_for(call);
  return fastest != nullptr && fastest->endangers(call, alignment) ? nullptr : fastest;
}

const ParameterScope* DeviceState::fastest_for(const Call& call) {
  if (const auto tuned = tuned_calls_.find(call.key()); tuned != tuned_calls_.end())
    return open(tuned->second);
  const auto* usual = winners_ ? &*winners_ : nullptr;
  if (const auto single = singles_.find(call.routine); single != singles_.end())
    usual = open(single->second);
  return usual != nullptr && usual->is_unfit_for(call) ? nullptr : usual;
}

const Substitute* DeviceState::substitute_for(const Call& call) const {
  if (target_.substitutes.empty() || overridden_.contains(threshold_table)) return nullptr;
  const auto found = std::ranges::find(target_.substitutes, call.key(), &Substitute::key);
  return found == target_.substitutes.end() ? nullptr : &*found;
}

// Our threshold was found between our two kernels, so it goes with either.
void DeviceState::yield(const std::string& table) {
  std::vector tables{table};
  if (table.starts_with("Xgemm") && !overridden_.contains(threshold_table))
    tables.emplace_back(threshold_table);
  for (const auto& name : tables) {
    if (winners_) adopt_override(*winners_, name);
    for (auto& [set, scope] : sets_) adopt_override(scope, name);
    if (!overridden_.insert(name).second) continue;
    for (auto& kernel : target_.kernels) {
      if (kernel.table == name) keep(kernel.name, kernel.why_kept);
    }
    for (auto& dispatch : target_.dispatch_tables) {
      const auto has_table = [&](const Tables& set) { return set.contains(name); };
      if (std::ranges::any_of(dispatch.sets, has_table)) keep(dispatch.name, dispatch.why_kept);
    }
    if (has_begun_) index_tables();
  }
}

void DeviceState::adopt_override(ParameterScope& scope, const std::string& table) const {
  scope.set(table, library_.retrieve_table(device_, target_.precision, table));
}

void DeviceState::keep(const std::string& name, std::string& why_kept) const {
  if (!why_kept.empty()) return;
  why_kept = by_program;
  if (verbose_ && has_begun_) tell_of(name, target_.identity.name, target_.precision, why_kept);
}

void DeviceState::begin() {
  has_begun_ = true;
  Tables tables;
  for (const auto& kernel : target_.kernels) {
    if (kernel.why_kept.empty()) tables[kernel.table] = kernel.parameters;
  }
  if (!tables.empty() || !target_.dispatch_tables.empty()) ParameterScope::prepare(library_);
  if (!tables.empty()) {
    winners_.emplace(library_, device_, target_.precision, tables);
    for (const auto& name : overridden_) adopt_override(*winners_, name);
  }
  index_tables();
  if (!verbose_) return;
  for (const auto& kernel : target_.kernels)
    tell_of(kernel.name, target_.identity.name, target_.precision, kernel.why_kept);
  for (const auto& substitute : target_.substitutes)
    tell_of(substitute.name, target_.identity.name, target_.precision,
            substitute_for(substitute.key) != nullptr ? "" : by_program);
  for (const auto& dispatch : target_.dispatch_tables) {
    const bool is_idle = dispatch.why_kept.empty() && dispatch.sets.empty();
    tell_of(dispatch.name, target_.identity.name, target_.precision,
            is_idle ? "the library's set is as fast" : dispatch.why_kept);
  }
}

void DeviceState::index_tables() {
  tuned_calls_.clear();
  singles_.clear();
  for (const auto& dispatch : target_.dispatch_tables) {
    if (!dispatch.why_kept.empty()) continue;
    for (const auto& [call, set] : dispatch.calls)
      tuned_calls_.emplace(call, Choice{&dispatch, set});
    for (const auto& routine : dispatch.single_serves)
      singles_.emplace(routine_name(routine), Choice{&dispatch, 0});
  }
}

const ParameterScope* DeviceState::open(const Choice& choice) {
  if (choice.set == TablePlan::own) return nullptr;
  const auto& tables = choice.dispatch->sets.at(static_cast<std::size_t>(choice.set));
  const auto [opened, is_new] =
      sets_.try_emplace(&tables, library_, device_, target_.precision, tables);
  if (is_new) {
    for (const auto& name : overridden_) adopt_override(opened->second, name);
  }
  return &opened->second;
}

}  // namespace tuner::preload
