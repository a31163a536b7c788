#include "tuner/job/runner.hpp"

#include <map>

namespace tuner {

std::vector<Trial> run_all(Runner& runner, const std::vector<Request>& requests) {
  std::map<Ticket, std::size_t> pending;
  for (std::size_t i = 0; i < requests.size(); ++i) pending[runner.submit(requests[i], {})] = i;
  std::vector<Trial> trials(requests.size());
  while (!pending.empty()) {
    if (auto completion = runner.wait()) {
      trials[pending.extract(completion->ticket).mapped()] = std::move(completion->trial);
    }
  }
  return trials;
}

}  // namespace tuner
