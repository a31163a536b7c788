#include "tuner/core/trial.hpp"

#include <algorithm>
#include <array>

#include "tuner/core/error.hpp"

namespace tuner {
namespace {

constexpr std::array<std::string_view, 7> status_names{
    "ok", "wrong result", "build failed", "launch failed", "crashed", "timed out", "cut short"};

}  // namespace

std::string_view to_text(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

Status parse_status(std::string_view text) {
  const auto* found = std::ranges::find(status_names, text);
  if (found == status_names.end()) {
    throw InputError("unknown trial status '" + std::string(text) + "'");
  }
  return static_cast<Status>(found - status_names.begin());
}

}  // namespace tuner
