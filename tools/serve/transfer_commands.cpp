// `push` and `pull`. Each end counts a run's rows, and what one has more of is sent in batches,
// each of which is stored whole or not at all. Rows have the same key everywhere, so none can
// double.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "db/formats/tuner_json.hpp"
#include "db/import.hpp"
#include "tools/app/child.hpp"
#include "tools/app/selection.hpp"
#include "tools/serve/access.hpp"
#include "tools/serve/client.hpp"
#include "tools/serve/limits.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/pool.hpp"

namespace tuner::cli {
namespace {

using Rows = std::map<std::string, std::int64_t>;  // by run
using Batch = std::set<std::string>;

// The ids of a batch must fit a URL.
constexpr std::size_t batch_runs = 100;
constexpr std::int64_t batch_rows = 20'000;

std::vector<Batch> batches(const Rows& runs) {
  std::vector<Batch> all;
  std::int64_t rows_in_last = 0;
  for (const auto& [id, rows] : runs) {
    if (all.empty() || all.back().size() == batch_runs || rows_in_last + rows > batch_rows) {
      all.emplace_back();
      rows_in_last = 0;
    }
    all.back().insert(id);
    rows_in_last += rows;
  }
  return all;
}

Rows runs_on(service::Client& server, service::Parameters filter) {
  Rows runs;
  filter.emplace("limit", std::to_string(service::limits::page));
  for (;;) {
    const auto page = server.get("/runs", filter);
    if (!page.contains("runs"))
      throw JobError(server.url() + " does not answer as 'tuner serve' does");
    for (const auto& run : page.at("runs")) runs[run.at("id")] = run.at("rows");
    if (page.at("next").is_null()) return runs;
    filter.erase("after");
    filter.emplace("after", page.at("next"));
  }
}

class Transfer : public Command {
 public:
  void declare(Flags& flags) override {
    flags.operand("URL", url_, "Of a 'tuner serve', such as https://tuner.example.org:8642");
    flags.option("--token-file", "FILE", token_file_,
                 "Holds the server's token (default: TUNER_TOKEN)");
    flags.option("--ca-file", "FILE", authority_,
                 "Trust these certificates, instead of the system's");
    problem.declare_as_filter(flags);
    device.declare(flags);
    common.declare(flags);
  }

 protected:
  [[nodiscard]] service::Client connect() const {
    return {url_, service::take_token(token_file_), authority_};
  }

  // `move` returns the number of trials that were new.
  void move_all(const Rows& runs, const char* verb,
                const std::function<std::int64_t(const Batch&)>& move) const {
    std::int64_t results = 0;
    std::size_t moved = 0;
    for (const auto& batch : batches(runs)) {
      results += move(batch);
      moved += batch.size();
      if (moved < runs.size()) fmt::print(stderr, "{} of {} runs ...\n", moved, runs.size());
    }
    if (common.json) {
      fmt::print("{}\n", dump({{"runs", runs.size()}, {"new_results", results}}, 2));
    } else if (runs.empty()) {
      fmt::print("Nothing is new.\n");
    } else {
      fmt::print("{} {}, with {}.\n", verb, counted(std::ssize(runs), "run"),
                 counted(results, "new result"));
    }
  }

  ProblemFlags problem;
  DeviceFlags device;
  CommonFlags common;

 private:
  std::string url_;
  Text token_file_;
  Text authority_;
};

class Push final : public Transfer {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"push", "Send a server the results that it lacks",
            "tuner push https://tuner.example.org:8642 --token-file token"};
  }

  int run() override {
    auto server = connect();
    const db::Database database(common.database_path(), db::Access::read);
    const auto runs = select_runs(database, problem, device);
    if (runs.empty())
      fmt::print(stderr, "Note: {} holds no such results.\n", database.path().string());
    auto theirs = runs_on(server, {});
    Rows news;
    for (const auto& run : runs) {
      if (const auto rows = db::run_size(database, run.id).rows; rows > theirs[run.id])
        news[run.id] = rows;
    }
    const TemporaryFile file;
    move_all(news, "Pushed", [&](const Batch& batch) {
      write_file(file.path(),
                 [&](std::ostream& out) { db::write_tuner_json(out, database, batch); });
      return server.upload("/upload?name=push", file.path()).value("new_results", std::int64_t{0});
    });
    return 0;
  }
};

class Pull final : public Transfer {
 public:
  [[nodiscard]] CommandHelp help() const override {
    return {"pull", "Fetch from a server the results that this machine lacks",
            "tuner pull https://tuner.example.org:8642 --device 0 --verify"};
  }

  void declare(Flags& flags) override {
    Transfer::declare(flags);
    flags.toggle("--verify", verify_,
                 "Then check the winners for this machine's devices, as 'run' requires");
  }

  int run() override {
    auto server = connect();
    auto news = runs_on(server, filter());
    db::Database database(common.database_path(), db::Access::write);
    // Nobody else can add to a run of this machine, least of all a verification.
    for (const auto& run : db::stored_runs(database)) {
      if (news.contains(run.id) &&
          (!run.is_imported || news[run.id] <= db::run_size(database, run.id).rows))
        news.erase(run.id);
    }
    const TemporaryFile file;
    move_all(news, "Pulled", [&](const Batch& batch) {
      service::Parameters runs;
      for (const auto& id : batch) runs.emplace("run", id);
      server.download("/results", runs, file.path());
      return store(database, file.path(), server.url());
    });
    return news.empty() && !verify_ ? 0 : see_to_verification(database);
  }

 private:
  [[nodiscard]] service::Parameters filter() const {
    service::Parameters parameters;
    if (problem.kernel_name)
      parameters.emplace("kernel",
                         problem.names_a_file() ? problem.problem().kernel : *problem.kernel_name);
    if (problem.precision) parameters.emplace("precision", *problem.precision);
    for (const auto& [name, size] : problem.given_sizes())
      parameters.emplace(name, *problem.sizes.at(name));
    if (device.platform || names_a_present_device(device.device.value_or(""))) {
      parameters.emplace("device", device.resolve().model());
    } else if (device.device) {
      parameters.emplace("device", *device.device);
    }
    return parameters;
  }

  static std::int64_t store(db::Database& database, const std::filesystem::path& file,
                            const std::string& url) {
    std::int64_t results = 0;
    db::import_path(database, file, {.source = url}, [&](const db::ImportedFile& imported) {
      if (imported.outcome != db::ImportedFile::Outcome::stored)
        throw JobError(fmt::format("{} sent what cannot be stored: {}", url, imported.detail));
      results += imported.count.new_results;
    });
    return results;
  }

  [[nodiscard]] int see_to_verification(const db::Database& database) const {
    auto winners = db::winners(database);
    std::erase_if(winners,
                  [](const db::Winner& winner) { return winner.verified || winner.has_failed; });
    const auto dispatch_tables = db::dispatch_tables(database);
    const auto is_for = [&](const Device& here) {
      return std::ranges::any_of(
                 winners, [&](const db::Winner& winner) { return belongs_to(winner, here); }) ||
             std::ranges::any_of(dispatch_tables, [&](const db::StoredTable& stored) {
               return stored.is_imported && !stored.verified && !stored.dispatch.sets.empty() &&
                      belongs_to(stored, here) && unknown_part(stored).empty();
             });
    };
    try {
      if (std::ranges::none_of(list_devices(device.worker_command()).devices, is_for)) return 0;
    } catch (const JobError&) {
      if (verify_) throw;
      return 0;  // the transfer needs no driver
    }
    if (!verify_) {
      fmt::print(stderr,
                 "Some winners are for devices of this machine. 'tuner run' uses them once 'tuner "
                 "verify --all' has checked them here.\n");
      return 0;
    }
    fmt::print(stderr, "Verifying the winners for this machine's devices ...\n");
    const auto result =
        Child({this_program, "verify", "--all", "--db=" + database.path().string()}).wait(HUGE_VAL);
    fmt::print(common.json ? stderr : stdout, "{}", result.out);
    if (result.status != 0 && result.out.empty()) throw JobError(result.complaint());
    return result.status;
  }

  bool verify_ = false;
};

}  // namespace

std::unique_ptr<Command> push_command() { return std::make_unique<Push>(); }
std::unique_ptr<Command> pull_command() { return std::make_unique<Pull>(); }

}  // namespace tuner::cli
