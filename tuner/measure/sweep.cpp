#include "tuner/measure/sweep.hpp"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner {
namespace {

constexpr std::int64_t longest_range = 10'000;

std::int64_t count_values(const SweepRange& range) {
  if (range.from < 0 || range.step < 1 || range.to < range.from ||
      (range.to - range.from) / range.step >= longest_range) {
    throw InputError(fmt::format(
        "cannot sweep {} from {} to {} in steps of {}: a range runs upward from 0 or more, in "
        "steps of 1 or more, over at most {} values",
        range.parameter, range.from, range.to, range.step, longest_range));
  }
  return (range.to - range.from) / range.step + 1;
}

}  // namespace

SweepRange parse_sweep_range(const std::string& text) {
  const auto malformed = [&] {
    return InputError(fmt::format("'{}' is not a range; write NAME=FROM:TO:STEP", text));
  };
  std::istringstream fields(text);
  std::string name;
  std::getline(fields, name, '=');
  std::vector<std::int64_t> numbers;
  for (std::string field; std::getline(fields, field, ':');) {
    const auto value = parse_number<std::int64_t>(trimmed(field));
    if (!value) throw malformed();
    numbers.push_back(*value);
  }
  if (numbers.size() == 2) numbers.push_back(1);
  if (numbers.size() != 3) throw malformed();
  SweepRange range{trimmed(name), numbers[0], numbers[1], numbers[2]};
  count_values(range);
  return range;
}

std::vector<Trial> sweep(Runner& runner, TrialStore& record, const Request& base,
                         const SweepRange& range, const Refusal& refuse) {
  std::vector<Configuration> configurations;
  for (std::int64_t i = 0, count = count_values(range); i < count; ++i) {
    configurations.push_back(
        overlay(base.configuration, {{range.parameter, range.from + i * range.step}}));
  }
  return try_each(runner, record, base, configurations, refuse);
}

std::vector<Trial> try_each(Runner& runner, TrialStore& record, const Request& base,
                            const std::vector<Configuration>& configurations,
                            const Refusal& refuse) {
  std::vector<Trial> trials(configurations.size());
  std::map<Ticket, std::size_t> pending;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    Request request = base;
    request.configuration = configurations[i];
    if (auto refused = refuse(request.configuration)) {
      record.add_trial(Purpose::search, *refused, runner.now());
      trials[i] = std::move(*refused);
      continue;
    }
    const auto note = [&record, set = request.configuration] { record.note_launch(set); };
    pending[runner.submit(std::move(request), note)] = i;
  }
  while (!pending.empty()) {
    if (auto completion = runner.wait()) {
      record.add_trial(Purpose::search, completion->trial, runner.now());
      trials[pending.extract(completion->ticket).mapped()] = std::move(completion->trial);
    }
  }
  return trials;
}

}  // namespace tuner
