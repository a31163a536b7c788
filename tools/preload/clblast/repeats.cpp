#include "tools/preload/clblast/repeats.hpp"

#include <clblast_c.h>

#include <bit>
#include <utility>

#include "tools/preload/clblast/shortcut.hpp"

namespace tuner::preload {
namespace {

// A recording holds up to five kernel objects.
constexpr std::size_t most_seen = 256;

// In other precisions, a Caught lacks alpha and beta.
bool is_plain_gemm(const Caught& caught) {
  return caught.kind == Kind::routine && caught.call.name() == "gemm" &&
         (caught.call.precision == 32 || caught.call.precision == 64) &&
         (caught.temporary == nullptr || *caught.temporary == nullptr);
}

}  // namespace

int Repeats::carry_out(const Library& library, const ParameterScope& scope, const Caught& caught,
                       const Forward& by_library) {
  auto* const context = is_plain_gemm(caught) ? context_for_shortcut(library, caught) : nullptr;
  if (context == nullptr) return by_library();
  const auto [a, b, c] = caught.matrices;
  const Key key{caught.call,
                std::bit_cast<std::uint64_t>(caught.alpha),
                std::bit_cast<std::uint64_t>(caught.beta),
                {a == b, a == c, b == c},
                &scope,
                context};
  auto taken = take(key);
  if (!taken.has_come_before) return by_library();
  if (!taken.recording || !taken.recording->play(library, caught)) {
    Recorder recorder(caught, context);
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
