#include "tools/preload/clblast/device_state.hpp"

#include <algorithm>

#include "kernels/native/blas/blas_call.hpp"
#include "tools/preload/clblast/messages.hpp"

namespace tuner::preload {
namespace {

constexpr const char* threshold_table = "GemmRoutine";  // overridden along with any of Gemm's
constexpr std::size_t most_remembered_calls = 4096;
constexpr const char* by_program = "the program sets its own parameters";

}  // namespace

DeviceState::DeviceState(const Library& library, cl_device_id device, Target target, bool verbose)
    : library_(library), device_(device), target_(std::move(target)), verbose_(verbose) {}

const ParameterScope* DeviceState::choose(const Call& call, std::size_t alignment) {
  if (!has_begun_) begin();
  if (const auto known = chosen_.find({call, alignment}); known != chosen_.end())
    return known->second;
  auto described = describe(call);
  described.alignment = alignment;
  const auto* scope = open(target_.tables_for(described));
  if (scope != nullptr && scope->endangers(call, alignment)) scope = nullptr;
  if (chosen_.size() == most_remembered_calls) chosen_.clear();
  return chosen_[{call, alignment}] = scope;
}

std::shared_ptr<const NativeCall> DeviceState::native_call(const Call& call) {
  const auto kernel = kernels::native::kernel_for_routine(call.name());
  const auto found = std::ranges::find(target_.substitutes, kernel, &Substitute::kernel);
  if (found == target_.substitutes.end() || !target_.results.at(found->result).why_kept.empty())
    return nullptr;
  return native_calls_.find(*found, call);
}

// Our threshold was found between our two kernels, so it goes with either.
void DeviceState::note_override(const std::string& table) {
  std::vector tables{table};
  if (table.starts_with("Xgemm") && !overridden_.contains(threshold_table))
    tables.emplace_back(threshold_table);
  for (const auto& name : tables) {
    for (auto& [set, scope] : scopes_) adopt_override(scope, name);
    if (!overridden_.insert(name).second) continue;
    for (auto& [result, its_tables, why_kept] : target_.results) {
      if (!why_kept.empty() || std::ranges::count(its_tables, name) == 0) continue;
      why_kept = by_program;
      if (verbose_ && has_begun_)
        tell_of(result, target_.identity.name, target_.precision, why_kept);
    }
  }
  chosen_.clear();
}

void DeviceState::adopt_override(ParameterScope& scope, const std::string& table) const {
  scope.set(table, library_.retrieve_table(device_, target_.precision, table));
}

void DeviceState::begin() {
  has_begun_ = true;
  if (!target_.groups.empty()) ParameterScope::prepare(library_);
  if (!verbose_) return;
  for (const auto& result : target_.results)
    tell_of(result.name, target_.identity.name, target_.precision, result.why_kept);
}

const ParameterScope* DeviceState::open(const Tables& tables) {
  if (tables.empty()) return nullptr;
  const auto [opened, is_new] =
      scopes_.try_emplace(tables, library_, device_, target_.precision, tables);
  if (is_new) {
    for (const auto& name : overridden_) adopt_override(opened->second, name);
  }
  return &opened->second;
}

}  // namespace tuner::preload
