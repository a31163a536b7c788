#include "tools/app/suites/client_output.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include "tuner/core/text.hpp"

namespace tuner::app::bench {
namespace {

using Words = std::vector<std::string>;

// Without blank lines and rules of = signs.
std::vector<Words> lines_of(const std::string& text) {
  std::vector<Words> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    if (trimmed(line).find_first_not_of('=') == std::string::npos) continue;
    std::istringstream words(line);
    lines.emplace_back(std::istream_iterator<std::string>(words),
                       std::istream_iterator<std::string>());
  }
  return lines;
}

Value value_of(const std::string& word) {
  if (const auto whole = parse_number<std::int64_t>(word)) return *whole;
  const auto real = parse_number<double>(word);
  return real && std::isfinite(*real) ? Value(*real) : Value(word);
}

Fields read_block(const std::vector<Words>& lines, const std::string& title) {
  const auto found = std::ranges::find(lines, Words{title});
  if (lines.end() - found < 3 || found[1].size() != found[2].size()) {
    throw CandidateFailure(Status::launch_failed,
                           "it printed no block '" + title + "' with a value for each name");
  }
  Fields fields;
  for (std::size_t i = 0; i < found[1].size(); ++i)
    fields.emplace_back(found[1][i], value_of(found[2][i]));
  return fields;
}

std::optional<double> time_ms(const Fields& results) {
  for (const std::string_view ending : {"gpu_time_us", "gpu_time", "time_us"}) {
    for (const auto& [name, value] : results) {
      if (!name.ends_with(ending)) continue;
      const double us = parse_number<double>(to_text(value)).value_or(0);
      return us > 0 && std::isfinite(us) ? std::optional(us / 1000) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

Cell read_client_output(const std::string& text) {
  const auto lines = lines_of(text);
  Cell cell{.arguments = read_block(lines, "Arguments:"), .results = read_block(lines, "Results:")};
  Shape printed(cell.arguments.begin(), cell.arguments.end());
  printed.insert(cell.results.begin(), cell.results.end());
  if (const auto ms = time_ms(cell.results))
    cell.trial.measurements.push_back({std::move(printed), {{.host_ms = *ms}}});
  return cell;
}

}  // namespace tuner::app::bench
