#include "tools/preload/clblast/repeats.hpp"

#include <clblast_c.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tuner::preload {
namespace {

// A recording holds up to five kernel objects.
constexpr std::size_t most_seen = 256;

// A InterceptedCall holds all that these depend on, except alpha and beta in other precisions. Only
// their last kernel writes a result.
bool may_be_recorded(const InterceptedCall& caught) {
  constexpr std::array<std::string_view, 10> routines{"gemm", "gemv", "ger", "axpy", "copy",
                                                      "scal", "swap", "dot", "nrm2", "asum"};
  const auto& call = caught.call;
  return caught.kind == Kind::routine && std::ranges::count(routines, call.name()) > 0 &&
         (call.precision == 32 || call.precision == 64) &&
         std::ranges::count(call.fields, INT32_MAX) == 0 &&
         (caught.temporary == nullptr || *caught.temporary == nullptr);
}

std::uint64_t equal_pairs(const InterceptedCall::Operands& operands) {
  std::uint64_t bits = 0;
  for (auto* const one : operands) {
    for (auto* const other : operands) bits = bits << 1U | (one == other ? 1U : 0U);
  }
  return bits;
}

}  // namespace

int Repeats::carry_out(const Library& library, const ParameterScope* scope, cl_device_id device,
                       const InterceptedCall& caught, const Forward& by_library) {
  auto* const context =
      may_be_recorded(caught) ? library.context_if_in_order(*caught.queue) : nullptr;
  if (context == nullptr) return by_library();
  const Key key{caught.call,
                std::bit_cast<std::uint64_t>(caught.alpha),
                std::bit_cast<std::uint64_t>(caught.beta),
                caught.result_offset,
                equal_pairs(caught.operands()),
                device,
                scope,
                context};
  auto taken = take(key);
  if (!taken.has_come_before) return by_library();
  if (!taken.recording || !taken.recording->play(library, caught)) {
    Recorder recorder(library, caught, context);
    if (const int status = by_library(); status != CLBlastSuccess) return status;
    taken.recording = recorder.finish();
  }
  put_back(key, std::move(taken));
  return CLBlastSuccess;
}

void Repeats::forget(cl_context context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(seen_, [&](const auto& entry) {
    return context == nullptr || entry.first.context == context;
  });
  ++era_;
}

Repeats::Taken Repeats::take(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = seen_.find(key); found != seen_.end())
    return {std::exchange(found->second, std::nullopt), true, era_};
  if (seen_.size() == most_seen) make_room();
  seen_.try_emplace(key);
  return {};
}

// Calls that came once go first. If recordings fill most of the table, those in use will be made
// again.
void Repeats::make_room() {
  std::erase_if(seen_, [](const auto& entry) { return !entry.second; });
  if (seen_.size() > most_seen * 3 / 4) seen_.clear();
}

void Repeats::put_back(const Key& key, Taken taken) {
  if (!taken.recording) return;
  const std::scoped_lock lock(mutex_);
  if (const auto found = seen_.find(key); found != seen_.end() && taken.era == era_)
    found->second = std::move(taken.recording);
}

}  // namespace tuner::preload
