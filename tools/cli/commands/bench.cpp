#include <fmt/core.h>

#include <regex>

#include "tools/app/output_guard.hpp"
#include "tools/app/suites/suite_run.hpp"
#include "tools/app/values.hpp"
#include "tools/cli/flags/common_flags.hpp"
#include "tools/cli/print/ci.hpp"
#include "tools/cli/print/csv_log.hpp"
#include "tools/cli/print/progress.hpp"
#include "tools/cli/print/table.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/log.hpp"
#include "tuner/core/text.hpp"

namespace tuner::cli {
namespace bench {
namespace {

constexpr double usual_case_limit_s = 300;
constexpr double usual_threshold = 0.1;
constexpr std::int64_t most_trials = 100'000;

double parse_threshold(const std::string& text) {
  const auto percent =
      parse_number<double>(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
  if (percent && *percent >= 0) return *percent / 100;
  throw InputError(fmt::format("--threshold is a percentage from 0 up, such as 5, not '{}'", text));
}

void keep_matches(std::vector<Case>& cases, const std::string& filter) {
  try {
    const std::regex pattern(filter);
    // A name that is pasted whole can have parentheses.
    std::erase_if(cases, [&](const Case& item) {
      return item.name() != filter && !std::regex_search(item.name(), pattern);
    });
  } catch (const std::regex_error& error) {
    throw InputError(
        fmt::format("--filter '{}' is no regular expression: {}", filter, error.what()));
  }
}

class BenchCommand final : public Command {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"bench", "Run a suite of benchmarks, and store its times",
            "tuner bench blas --filter '^gemm'\n"
            "  tuner bench getrf_strided_batched --precision s --size 8,32\n"
            "  tuner bench rng --filter 'xorwow,default,normal'\n"
            "  tuner bench getrf --exe rocsolver-bench --precision s,d --output getrf.csv\n"
            "  tuner bench my_kernel.json --ci --against last"};
  }

  void declare(Flags& flags) override {
    flags.operands("SUITE", suites_, join(suite_names()) + "; or a suite's or a T1 FILE.json");
    flags.toggle("--list", list_, "List the suite's cases, or the suites");
    flags.option("--filter", "REGEX", filter_, "Only the cases in whose name this is found");
    flags.option("--precision", "P", problem_.precision,
                 "Such as s, or s,d,c,z (default: the suite's)");
    flags.option("--size", "N", sizes_, "This size, or a list of them, instead of the suite's");
    flags.option("--trials", "N", trials_,
                 "Timed runs of each case (default: 3 to 21; rng, 20; a client, 10)");
    flags.option("--case-limit", "SECONDS", case_limit_, "For each case and column (default: 300)");
    flags.option("--exe", "CLIENT", options_.client,
                 "Run a solver suite with this program, instead of the native kernels");
    flags.option("--lapack", "PATH", options_.lapack,
                 "The host's LAPACK (default: the best installed)");
    flags.option("--cblas", "PATH", options_.cblas,
                 "The host's BLAS (default: the best installed)");
    flags.option("--byte-size", "N", rng_.byte_size,
                 "For rng: the output's bytes, in place of --size");
    flags.option("--offset", "N", rng_.offset, "For rng: begin at this value of the sequence");
    flags.option("--dimensions", "N", rng_.dimensions,
                 "For rng: those of Sobol's points (default: 1)");
    flags.option("--lambda", "X", rng_.lambdas, "For rng: Poisson's mean, or a list (default: 10)");
    flags.toggle("--host", options_.on_host, "For rng: generate on the host instead");
    flags.option("--format", "FORMAT", format_, "table, csv or json");
    flags.option("--output", "FILE", output_, "Also write CSV there, or JSON if it is a FILE.json");
    flags.toggle("--ci", ci_, "Run only the largest of a range of sizes, and print &&&& lines");
    flags.option("--against", "RUN", against_,
                 "Exit 1 on a slowdown since a stored run (its id, or 'last') or a file");
    flags.option("--threshold", "PERCENT", threshold_,
                 "The least slowdown that counts (default: 10)");
    device_.declare(flags);
    common_.declare_library(flags);
    common_.declare(flags);
  }

  int run() override {
    if (suites_.empty() && list_) return list_suites();
    if (suites_.size() != 1) throw InputError("name one suite; choose from " + join(suite_names()));
    const auto suite = chosen_suite();
    if (list_) return list_cases(suite);
    read_options(suite);

    options_.context = common_.job_context();
    options_.device = device_;
    db::Database database(common_.context().database, db::Access::write);
    const auto bench = open_bench(suite, database);
    if (output_) app::require_output_file(*output_);  // all inputs are known only now
    const auto earlier =
        against_ ? earlier_timings(*against_, suite, bench->subject().device, database) : Timings();
    if (shown_format_ == "csv") logs_.emplace_back(std::nullopt, suite.cases, bench->columns());
    if (file_format_ == "csv") logs_.emplace_back(output_, suite.cases, bench->columns());
    const auto add_row = [&](const Row& row) {
      for (auto& each : logs_) each.add(row);
    };
    SuiteRun suite_run(suite, *bench, database, *options_.context.observer, ci_,
                       ci_ ? SuiteListener{add_row, ci::report, ci::fail} : SuiteListener{add_row});
    if (ci_) ci::begin();
    try {
      suite_run.run(earlier);
      if (against_) suite_run.hold_against_earlier(least_slowdown_);
    } catch (const std::exception&) {
      if (!suite_run.report().rows.empty()) conclude(suite_run.report());
      throw;
    }
    conclude(suite_run.report());
    if (ci_ && !suite_run.has_failed()) ci::pass();
    return suite_run.has_failed() ? job_failed : 0;
  }

 private:
  Suite chosen_suite() {
    SuiteChoices choices{.client = options_.client.value_or(""), .rng = rng_};
    choices.precisions = problem_.choice().precisions;
    for (const auto& size : sizes_ ? app::split_list(*sizes_) : std::vector<std::string>())
      choices.sizes.push_back(app::parse_integer("--size", size, 1));
    options_.suite = suites_.front();
    auto suite = load_suite(options_.suite, choices);
    if (suite.runner == "rng") {
      for (const auto& [name, text] : {std::pair{"size", sizes_},
                                       {"byte_size", rng_.byte_size},
                                       {"offset", rng_.offset},
                                       {"dimensions", rng_.dimensions}}) {
        if (text) suite.options[name] = *text;
      }
    }
    if (suite.runner == "client")
      std::erase_if(suite.cases, [](const Case& item) { return item.precision == Precision::f16; });
    if (filter_) keep_matches(suite.cases, *filter_);
    if (suite.cases.empty()) {
      throw InputError(fmt::format("no case of {} {}matches this --filter; --list shows the names",
                                   suite.name,
                                   problem_.precision ? "has this --precision and " : ""));
    }
    return suite;
  }

  void read_options(const Suite& suite) {
    if (options_.client && suite.runner != "client")
      throw InputError("--exe goes with a solver suite");
    if (options_.cblas && suite.runner != "blas")
      throw InputError("--cblas goes with the suite blas");
    if (options_.lapack && (suite.runner != "client" || options_.client))
      throw InputError("--lapack goes with a solver suite, without --exe");
    if ((rng_.any() || options_.on_host) && suite.runner != "rng")
      throw InputError(
          "--byte-size, --offset, --dimensions, --lambda and --host go with the suite rng");
    if (problem_.precision && suite.runner == "rng")
      throw InputError("a distribution has its own type; choose with --filter, such as 'double'");
    if ((sizes_ || problem_.precision) && suite.runner == "kernel")
      throw InputError("a T1 file has its own sizes and types; leave out --size and --precision");
    if (threshold_ && !against_) throw InputError("--threshold goes with --against");
    if (threshold_) least_slowdown_ = parse_threshold(*threshold_);
    if (trials_) options_.trials = app::parse_integer("--trials", *trials_, 1, most_trials);
    options_.case_limit_s =
        case_limit_ ? app::parse_duration("--case-limit", *case_limit_) : usual_case_limit_s;
    choose_formats();
  }

  void choose_formats() {
    const auto asked = common_.json ? "json" : lower_case(format_.value_or(""));
    if (!asked.empty() && asked != "table" && asked != "csv" && asked != "json")
      throw InputError(fmt::format("unknown format '{}'; choose from table, csv, json", asked));
    if (output_ && app::is_standard_output(*output_)) output_.reset();
    shown_format_ = options_.client && !output_ ? "csv" : "table";
    if (!asked.empty() && (!output_ || common_.json)) shown_format_ = asked;
    if (ci_) shown_format_.clear();
    if (!output_) return;
    for (const auto& input :
         {against_, options_.client, options_.lapack, options_.cblas, common_.library}) {
      if (input) note_input(*input);
    }
    app::require_output_file(*output_);
    const auto name = lower_case(*output_);
    const bool is_json = name.ends_with(".json") || (asked == "json" && !name.ends_with(".csv"));
    file_format_ = is_json ? "json" : "csv";
  }

  std::unique_ptr<Bench> open_bench(const Suite& suite, const db::Database& database) const {
    try {
      if (options_.client) return client_bench(options_);
      if (suite.runner == "client" || suite.runner == "rng")
        return native_bench(options_, suite.cases, database);
      return suite.runner == "blas" ? blas_bench(options_, suite.cases, database)
                                    : kernel_bench(options_, database);
    } catch (const JobError&) {
      if (ci_) ci::begin();
      if (ci_) ci::fail(suite.name);
      throw;
    }
  }

  void conclude(const SuiteReport& report) {
    erase_progress_line();
    for (auto& each : logs_) each.finish();
    if (file_format_ == "json") write_file(*output_, report_json(report));
    if (shown_format_ == "json") fmt::print("{}", report_json(report));
    if (shown_format_ == "table") print_report(report);
    if (shown_format_ != "table") log::info("{}", "Stored as run " + report.run_id);
  }

  [[nodiscard]] int list_suites() const {
    Table table;
    auto list = Json::array();
    for (const auto& name : suite_names()) {
      table.push_back({name, load_suite(name, {}).summary});
      list.push_back({{"name", name}, {"summary", table.back().back()}});
    }
    common_.json ? fmt::print("{}\n", dump(list, 2)) : print_table(table);
    return 0;
  }

  [[nodiscard]] int list_cases(const Suite& suite) const {
    std::vector<std::string> names;
    for (const auto& item : suite.cases) names.push_back(item.name());
    fmt::print("{}\n", common_.json ? dump(names, 2) : join(names, "\n"));
    return 0;
  }

  std::vector<std::string> suites_;
  bool list_ = false;
  bool ci_ = false;
  Text filter_;
  ProblemFlags problem_;
  Text sizes_;
  RngChoices rng_;
  DeviceFlags device_;
  Text trials_;
  Text case_limit_;
  Text format_;
  Text output_;
  Text against_;
  Text threshold_;
  CommonFlags common_;

  BenchOptions options_;
  std::vector<CsvLog> logs_;
  double least_slowdown_ = usual_threshold;
  std::string shown_format_;  // either is empty for none
  std::string file_format_;
};

}  // namespace

}  // namespace bench

std::unique_ptr<Command> bench_command() { return std::make_unique<bench::BenchCommand>(); }

}  // namespace tuner::cli
