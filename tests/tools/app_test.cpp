// The application as a library, and the log.
#include <future>

#include "tests/support/captured_log.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"
#include "tests/support/own_kernel.hpp"
#include "tools/app/export/export.hpp"
#include "tools/app/tune/tune.hpp"

using namespace tuner;

namespace {

struct Application : tests::OwnKernel {
  Application() {
    write_source();
    write_file(path, problem.dump());
    context.database = database;
  }

  [[nodiscard]] app::Summary tune() const {
    return app::tune(context, {.problem = {path}, .search = {.evaluations = 3, .jobs = 1}})
        .summaries.at(0);
  }

  app::Context context = tests::context();
};

}  // namespace

TEST_CASE_METHOD(Application,
                 "A second call reads the files again, and may write what the first read") {
  const auto first = tune();
  CHECK(first.result.tally.failed() == 0);
  write_source("y[i] += WAY == 0 ? x[i] : 1;");
  const auto second = tune();
  CHECK(second.subject.problem.arguments != first.subject.problem.arguments);
  CHECK(second.result.tally.failed() == 2);

  write_file(folder / "starts.json", "");
  read_file(folder / "starts.json");
  std::ostringstream unused;
  CHECK(app::export_results(context, {"json", folder / "starts.json"}, unused).size() == 1);
  CHECK_THROWS_AS(app::export_results(context, {"json", folder / "add.cl"}, unused), InputError);
}

TEST_CASE_METHOD(Application, "Two threads tune at once") {
  auto other = std::async(std::launch::async, [&] { return tune(); });
  const auto ours = tune();
  const auto theirs = other.get();
  CHECK(ours.run_id != theirs.run_id);
  CHECK(ours.result.tally.failed() + theirs.result.tally.failed() == 0);
  CHECK(db::run_winners({database, db::Access::read}).size() == 2);
}

TEST_CASE_METHOD(Application, "A token stops a call, and the log has what happened") {
  struct Stopper : Observer {
    void stage(const std::string& name) override { stops = stops || name == "searching"; }
    std::atomic<bool> stops = false;
  };
  const auto stopper = std::make_shared<Stopper>();
  context.observer = stopper;
  context.stop = StopToken(stopper->stops);
  const tests::CapturedLog captured(log::Level::debug);
  CHECK_THROWS_AS(tune(), Interrupted);
  CHECK(tests::children_of(getpid()).empty());
  CHECK_THAT(captured.text(), has("Tuning add") && has("has started") && has("has ended"));
}

TEST_CASE_METHOD(Application, "The log's level and its file are flags of every command") {
  write_source("y[i] += x[i];", "#if WAY\n#error no such way\n#endif");
  const auto file = folder / "tuner.log";
  const auto tuned = run("tune --log-level debug --log-file " + file);
  CHECK_THAT(tuned.err, has("Worker") && has("no such way"));
  CHECK_THAT(read_file(file), has("Z info: Tuning add") && has("Z debug: Worker"));
  CHECK(run("verify --log-level warning").err.empty());
  CHECK(run("best --log-level loud").status == 2);
  CHECK_THAT(run("best --log-file " + database).err, has("database"));
}
