#include "tuner/job/runner.hpp"

#include <map>

namespace tuner {

void run_each(Runner& runner, const std::vector<Request>& requests,
              const std::function<void(std::size_t request, Trial)>& on_trial) {
  std::map<Ticket, std::size_t> pending;
  for (std::size_t i = 0; i < requests.size(); ++i) pending[runner.submit(requests[i], {})] = i;
  while (!pending.empty()) {
    if (auto completion = runner.wait())
      on_trial(pending.extract(completion->ticket).mapped(), std::move(completion->trial));
  }
}

std::vector<Trial> run_all(Runner& runner, const std::vector<Request>& requests) {
  std::vector<Trial> trials(requests.size());
  run_each(runner, requests, [&](std::size_t i, Trial trial) { trials[i] = std::move(trial); });
  return trials;
}

}  // namespace tuner
