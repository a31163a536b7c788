// Cases that an outside program carries out, as rocsolver-bench does.
#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "tools/app/suites/client_output.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/subprocess.hpp"

namespace tuner::app::bench {
namespace {

constexpr int usual_iterations = 10;
constexpr std::size_t longest_complaint = 2000;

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
    const auto child = Subprocess(command(item)).wait(options_.case_limit_s, options_.context.stop);
    try {
      if (child.timed_out)
        throw CandidateFailure(Status::timed_out, child.failure + " (--case-limit)");
      if (!child.failure.empty()) throw CandidateFailure(Status::crashed, child.failure);
      return read_client_output(child.out);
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

}  // namespace tuner::app::bench
