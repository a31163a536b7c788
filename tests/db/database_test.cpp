#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "tests/db/fixture.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/files.hpp"

using namespace tuner;
using namespace tuner::db;
using namespace tests;
namespace fs = std::filesystem;

namespace {

std::string ask(const Database& database, const std::string& pragma) {
  std::string answer;
  database.query("PRAGMA " + pragma, {}, [&](const Row& row) { answer = row.text(pragma); });
  return answer;
}

struct Stored {
  Scratch folder;
  std::string path = folder / "a b?#%/results.db";

  void add(const std::vector<Trial>& trials, const RunInfo& info = {"tune", subject()}) const {
    Database database(path, Access::write);
    RunRecord record(database, info);
    for (const auto& trial : trials) record.add_trial(Purpose::search, trial, 0);
  }

  [[nodiscard]] std::vector<Trial> trials(const Subject& of = subject()) const {
    return stored_trials(Database(path, Access::read), of);
  }

  void let_a_minute_pass() const {
    Database(path, Access::write)
        .execute(
            "UPDATE runs SET started_at = strftime('%Y-%m-%dT%H:%M:%fZ', started_at, '-1 minute')");
  }

  // The process ends without closing anything.
  void die_during_trial(const std::string& boot_id) const {
    in_child([&]() -> int {
      Database database(path, Access::write);
      RunRecord record(database, {"tune", subject(), {}, boot_id});
      record.note_launch(set(1));
      record.add_trial(Purpose::search, timed(1, 5), 0);
      record.note_launch(set(2));
      _exit(0);
    });
  }
};

}  // namespace

TEST_CASE_METHOD(Stored,
                 "Trials come back whole, and only for the same driver, library and problem") {
  add({timed(1, 0.5), failed(2)});
  const auto found = trials();
  REQUIRE(found.size() == 2);
  CHECK(found[0].measurements.at(0).samples.at(1).host_ms == 2.5);
  CHECK(found[1].cause == failed(2).cause);
  CHECK(ask(Database(path, Access::read), "journal_mode") == "wal");

  std::vector<Subject> others(5, subject());
  others[0].device.driver = "2.0";
  others[1].software.id = "def";
  others[2].software.build_options = "-cl-fast-relaxed-math";
  others[3].problem.arguments["k"] = 17;
  others[4].problem.precision = Precision::f64;
  for (const auto& other : others) {
    CHECK(trials(other).empty());
    add({timed(1, 9)}, {"tune", other});
  }
  CHECK(trials().at(0).measurements.at(0).samples.at(0).device_ms == 0.5);
}

TEST_CASE_METHOD(Stored,
                 "The winner is the first verified finalist, until a later check fails it") {
  Database database(path, Access::write);
  RunRecord record(database, {"tune", subject()});
  record.add_final({standing(1, 1), standing(2, 2), standing(3, 3)});
  CHECK(winners(database).empty());
  record.add_trial(Purpose::verification, failed(1), 0);
  record.add_trial(Purpose::verification, {set(2)}, 0);
  record.add_trial(Purpose::verification, {set(3)}, 0);
  REQUIRE(winners(database).size() == 1);
  CHECK(winners(database)[0].verified);
  CHECK(record.earlier_winner() == set(2));

  let_a_minute_pass();
  auto updated = subject();
  updated.device.driver = "2.0";
  RunRecord(database, {"verify", updated}).add_trial(Purpose::verification, failed(2), 0);
  CHECK_FALSE(winners(database).at(0).verified);
  CHECK_FALSE(record.earlier_winner());

  for (const char* library : {"another", "abc"}) {
    let_a_minute_pass();
    updated.software.id = library;
    RunRecord(database, {"verify", updated}).add_trial(Purpose::verification, {set(2)}, 0);
    CHECK(winners(database).at(0).verified == (updated.software.id == subject().software.id));
  }
}

TEST_CASE_METHOD(Stored,
                 "The last local check decides, whatever the clock or library of a failure") {
  Database database(path, Access::write);
  RunRecord record(database, {"tune", subject()});
  record.add_final({standing(1, 1)});
  record.add_trial(Purpose::verification, {set(1)}, 0);
  auto other = subject();
  other.software.id = "one that is gone";
  RunRecord(database, {"verify", other}).add_trial(Purpose::verification, failed(1), 0);
  database.execute("UPDATE runs SET started_at = '2099' WHERE command = 'verify'");
  CHECK(winners(database).at(0).has_failed);
  RunRecord(database, {"verify", subject()}).add_trial(Purpose::verification, {set(1)}, 0);
  CHECK(winners(database).at(0).verified);
}

TEST_CASE_METHOD(Stored,
                 "What another host has in flight is blamed only if it is older than this boot") {
  const bool is_old = GENERATE(true, false);
  die_during_trial("another boot");
  Database database(path, Access::write);
  if (is_old) database.execute("UPDATE runs SET started_at = '2001-01-01T00:00:00.000Z'");
  auto here = subject();
  here.device.host = "another host";
  CHECK(RunRecord(database, {"tune", here}).earlier_trials().size() == (is_old ? 2 : 1));
}

TEST_CASE_METHOD(Stored, "A wrong result stands until it is retried") {
  add({failed(1)});
  let_a_minute_pass();
  add({timed(1, 1)}, {"sweep", subject()});
  CHECK(trials().at(0).status == Status::wrong_result);
  let_a_minute_pass();
  add({timed(1, 1)});
  CHECK(trials().at(0).status == Status::ok);
}

TEST_CASE_METHOD(Stored, "What was in flight is blamed after a reboot, but not after a kill") {
  const bool rebooted = GENERATE(true, false);
  die_during_trial(rebooted ? "an earlier boot" : current_boot_id());
  Database database(path, Access::write);
  for (int run = 0; run < 2; ++run) {
    const auto earlier = RunRecord(database, {"tune", subject()}).earlier_trials();
    REQUIRE(earlier.size() == (rebooted ? 2 : 1));
    CHECK(earlier.front().status == Status::ok);
    CHECK((earlier.back().status == Status::crashed) == rebooted);
  }
}

TEST_CASE_METHOD(Stored,
                 "A migration keeps what is stored, and a reader leaves the file as it is") {
  add({timed(1, 1)});
  std::vector<const char*> steps(migrations().begin(), migrations().end());
  steps.push_back("ALTER TABLE trials ADD COLUMN remark TEXT");
  const auto before = read_file(path);
  CHECK(stored_trials(Database(path, Access::read, steps), subject()).size() == 1);
  CHECK(read_file(path) == before);

  steps.push_back("this is no SQL");
  CHECK_THROWS_AS(Database(path, Access::write, steps), JobError);
  CHECK(trials().size() == 1);
  steps.pop_back();
  CHECK(stored_trials(Database(path, Access::write, steps), subject()).size() == 1);

  const auto newer = read_file(path);
  CHECK_THROWS_WITH(Database(path, Access::write), has("newer than this tuner's"));
  CHECK(read_file(path) == newer);
}

TEST_CASE_METHOD(Stored, "A database of version 1 keeps its trials and its winner") {
  const std::string current = folder / "current.db";
  {
    Database source(current, Access::write);
    RunRecord record(source, {"tune", subject()});
    record.add_trial(Purpose::search, timed(1, 2), 0);
    record.add_final({standing(1, 2)});
    record.add_trial(Purpose::verification, {set(1)}, 0);
  }
  {
    Database old(path, Access::write, migrations().first(1));
    old.execute("ATTACH ? AS current", {current});
    old.execute(
        "INSERT INTO main.devices SELECT id, '', '', name, host, driver, description FROM "
        "current.devices");
    for (const char* table : {"runs", "trials", "finals"})
      old.execute(fmt::format("INSERT INTO main.{0} SELECT * FROM current.{0}", table));
  }
  const Database database(path, GENERATE(Access::read, Access::write));
  CHECK(stored_trials(database, subject()).size() == 1);
  CHECK(winners(database).at(0).verified);
}

TEST_CASE_METHOD(Stored, "Other files are refused and left whole") {
  Database(path, Access::write).execute("PRAGMA application_id = 0");
  CHECK_THROWS_WITH(Database(path, Access::write), has("another program's database"));
  const std::string notes(2000, 'x');
  write_file(path, notes);
  CHECK_THROWS_WITH(Database(path, Access::write), has("is not a database"));
  CHECK(read_file(path) == notes);
  CHECK(winners(Database(folder / "absent.db", Access::read)).empty());
  CHECK_FALSE(fs::exists(folder / "absent.db"));
}

TEST_CASE_METHOD(Stored, "A full disk gets a clear error, and what was stored stays") {
  add({});
  const int stored = in_child([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit full{200'000, 200'000};
    setrlimit(RLIMIT_FSIZE, &full);
    Database database(path, Access::write);
    RunRecord record(database, {"tune", subject()});
    for (int id = 0; id < 100; ++id) {
      try {
        record.add_trial(Purpose::search, timed(id, 1), 0);
      } catch (const JobError& error) {
        return std::string(error.what()).find("disk full") != std::string::npos ? id : 0;
      }
    }
    return 0;
  });
  CHECK(stored > 0);
  CHECK(std::ssize(trials()) == stored);
  CHECK(ask(Database(path, Access::read), "integrity_check") == "ok");
}

TEST_CASE_METHOD(Stored, "A database in a read-only folder can be read, with its log too") {
  const int companions = GENERATE(0, 1, 2);  // none; the log; the log and its index
  companions == 0 ? add({timed(1, 5)}) : die_during_trial("boot");
  if (companions == 1) fs::remove(path + "-shm");
  const auto parent = fs::path(path).parent_path();
  for (const auto& entry : fs::directory_iterator(parent)) fs::permissions(entry, fs::perms(0444));
  fs::permissions(parent, fs::perms(0555));
  fs::permissions(folder.path(), fs::perms(0755));
  const auto as_ordinary_user = [](const std::function<int()>& body) {
    return in_child([&] { return geteuid() == 0 && setuid(65534) != 0 ? 100 : body(); });
  };
  CHECK(as_ordinary_user([&] { return static_cast<int>(trials().size()); }) == 1);
  CHECK(as_ordinary_user([&] {
          try {
            add({});
          } catch (const InputError&) {
            return 2;
          }
          return 0;
        }) == 2);
  fs::permissions(parent, fs::perms(0755));
}

TEST_CASE_METHOD(Stored, "A network file system gets the rollback journal") {
  const std::int64_t nfs = 0x6969;
  CHECK(journal_pragma(nfs) == std::string("PRAGMA journal_mode = DELETE"));
  CHECK_THAT(journal_pragma(0xEF53), has("WAL"));
}
