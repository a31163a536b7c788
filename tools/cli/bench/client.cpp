// Cases that an outside program carries out, as rocsolver-bench does.
#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include "tools/cli/bench/bench.hpp"
#include "tools/cli/child.hpp"
#include "tuner/error.hpp"
#include "tuner/text.hpp"

namespace tuner::cli::bench {
namespace {

using Words = std::vector<std::string>;

constexpr int usual_iterations = 10;
constexpr std::size_t longest_complaint = 2000;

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

class ClientBench final : public Bench {
 public:
  explicit ClientBench(const BenchOptions& options)
      : options_(options), columns_{{client_column, "client", options.client.value()}} {
    utsname machine{};
    uname(&machine);
    subject_.device.name = std::filesystem::path(*options.client).filename();
    subject_.device.host = machine.nodename;
    subject_.software.path = *options.client;
  }

  [[nodiscard]] const db::Subject& subject() const override { return subject_; }
  [[nodiscard]] const std::vector<Column>& columns() const override { return columns_; }

  std::optional<Cell> measure(const Case& item, const Column& /*column*/) override {
    const auto child = Child(command(item)).wait(options_.case_limit_s);
    try {
      if (child.timed_out)
        throw CandidateFailure(Status::timed_out, child.failure + " (--case-limit)");
      if (!child.failure.empty()) throw CandidateFailure(Status::crashed, child.failure);
      const auto lines = lines_of(child.out);
      Cell cell{.arguments = read_block(lines, "Arguments:"),
                .results = read_block(lines, "Results:")};
      Shape printed(cell.arguments.begin(), cell.arguments.end());
      printed.insert(cell.results.begin(), cell.results.end());
      if (const auto ms = time_ms(cell.results))
        cell.trial.measurements.push_back({std::move(printed), {{.host_ms = *ms}}});
      return cell;
    } catch (const CandidateFailure& failure) {
      const auto& err = child.err;
      const auto last_words =
          trimmed(err.substr(err.size() - std::min(err.size(), longest_complaint)));
      return Cell{{.status = failure.status(),
                   .cause = failure.what() +
                            (last_words.empty() ? "" : "; its standard error: " + last_words)}};
    }
  }

 private:
  [[nodiscard]] Words command(const Case& item) const {
    Words words{*options_.client, "-f", item.function, "-r", {letter(item.precision)}};
    for (const auto& [name, value] : item.arguments) {
      if (name.size() == 1) words.insert(words.end(), {"-" + name, to_text(value)});
    }
    words.insert(words.end(),
                 {"--iters", std::to_string(options_.trials.value_or(usual_iterations))});
    for (const auto& [name, value] : item.arguments) {
      if (name.size() > 1) words.insert(words.end(), {"--" + name, to_text(value)});
    }
    return words;
  }

  const BenchOptions& options_;
  std::vector<Column> columns_;
  db::Subject subject_;
};

}  // namespace

std::unique_ptr<Bench> client_bench(const BenchOptions& options) {
  return std::make_unique<ClientBench>(options);
}

}  // namespace tuner::cli::bench
