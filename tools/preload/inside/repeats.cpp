#include "tools/preload/inside/repeats.hpp"

#include <clblast_c.h>

#include <bit>
#include <utility>

#include "tools/preload/inside/shortcut.hpp"

namespace tuner::preload {
namespace {

constexpr std::size_t most_seen = 256;

// Only of these does a Caught hold alpha and beta.
bool is_plain_gemm(const Caught& caught) {
  return caught.kind == Kind::routine && caught.call.name() == "gemm" &&
         (caught.call.precision == 32 || caught.call.precision == 64) &&
         (caught.temporary == nullptr || *caught.temporary == nullptr);
}

}  // namespace

int Repeats::carry_out(const Library& library, const Compartment& compartment, const Caught& caught,
                       const std::function<int()>& by_library) {
  auto* const context = is_plain_gemm(caught) ? context_for_shortcut(library, caught) : nullptr;
  if (context == nullptr) return by_library();
  const Key key{caught.call, std::bit_cast<std::uint64_t>(caught.alpha),
                std::bit_cast<std::uint64_t>(caught.beta), &compartment, context};
  auto taken = take(key);
  if (!taken.has_come_before) return by_library();
  if (!taken.recording || !taken.recording->play(library, caught)) {
    Recorder recorder(caught, context);
    if (const int status = by_library(); status != CLBlastSuccess) return status;
    taken.recording = recorder.finish();
  }
  give_back(key, std::move(taken));
  return CLBlastSuccess;
}

void Repeats::forget() {
  const std::scoped_lock lock(mutex_);
  seen_.clear();
  ++era_;
}

Repeats::Taken Repeats::take(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = seen_.find(key); found != seen_.end())
    return {std::exchange(found->second, std::nullopt), true, era_};
  if (seen_.size() == most_seen) seen_.clear();
  seen_.try_emplace(key);
  return {};
}

void Repeats::give_back(const Key& key, Taken taken) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = seen_.find(key); found != seen_.end() && taken.era == era_)
    found->second = std::move(taken.recording);
}

}  // namespace tuner::preload
