#include <fcntl.h>
#include <sys/stat.h>

#include "tests/support/catch.hpp"
#include "tests/support/own_kernel.hpp"
#include "tests/support/results.hpp"
#include "tuner/core/text.hpp"

using namespace tests;
using tuner::read_whole_file;
namespace fs = std::filesystem;

namespace {

const std::string tuner_in_shell = std::string("'") + TUNER_PROGRAM + "' ";

struct Outputs : Results {
  Outputs() { json("import", {write("a.json", axpy_file("Card", {3, 1}))}); }

  // Each command that writes one file.
  static std::vector<std::string> writers(const std::string& output) {
    const auto flag = " --output '" + output + "'";
    std::vector lines{"export --format json" + flag, "trace" + flag + " -- true",
                      "bench blas --size 64 --filter axpy" + flag};
    if (run_tuner("report --help").status == 0) lines.push_back("report" + flag);
    return lines;
  }

  void check_refused(const std::string& line, const std::string& file,
                     const std::string& role) const {
    INFO(line);
    const auto content = [&] {
      return fs::exists(file) ? tuner::fingerprint(read_whole_file(file)) : "absent";
    };
    const auto before = content();
    const auto outcome = shell(tuner_in_shell + line);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has(role) && has("was left as it is"));
    CHECK(content() == before);
  }
};

}  // namespace

TEST_CASE_METHOD(Outputs, "No command writes over a database, under any of its names") {
  fs::create_symlink("results.db", folder / "link");
  fs::create_hard_link(database, folder / "twin");
  fs::copy_file(database, folder / "other.db");
  fs::create_symlink("results.db-wal", folder / "log");
  for (const auto* name : {"results.db", "link", "twin", "other.db", "results.db-wal",
                           "results.db-shm", "other.db-wal", "log"}) {
    for (const auto& line : writers(name)) check_refused(line, folder / name, "database");
  }
  check_refused("trace --db new.db --output new.db -- true", folder / "new.db", "the database");
  database = folder / "unused.db";
  check_refused("export --db results.db --format json --output unused.db", database,
                "the default database");
}

TEST_CASE_METHOD(Outputs, "No command writes over a file of a kernel that has results") {
  OwnKernel own;
  own.database = database;
  tuner::write_file(own.folder / "sum.h", "#define SUM(a, b) (a + b)\n");
  own.write_source("y[i] = SUM(y[i], x[i]);", "#include \"sum.h\"");
  tuner::write_file(own.folder / "x.bin", std::string(4096, '\x3f'));
  own.kernel()["Arguments"][1].update({{"FillType", "BinaryRaw"}, {"DataSource", "x.bin"}});
  REQUIRE(own.run("tune --evaluations 1").status == 0);
  for (const auto& file :
       {own.path, own.folder / "add.cl", own.folder / "sum.h", own.folder / "x.bin"}) {
    for (const auto& line : writers(file)) check_refused(line, file, "the kernel add");
  }

  fs::create_directory(folder / "out");
  fs::create_symlink(own.folder / "sum.h", folder / "out/add_tuned.h");
  check_refused("tune --evaluations 1 --output out --kernel '" + own.path + "'",
                own.folder / "sum.h", "the kernel add");
}

TEST_CASE_METHOD(Outputs, "No command writes over its own input") {
  const auto data = write("data.csv", "1,2\n");
  check_refused("trace --output data.csv -- cat data.csv", data, "an input");
  check_refused("trace --output data.csv -- true --input=./data.csv", data, "an input");
  check_refused("bench blas --against data.csv --output data.csv", data, "an input");
  CHECK_THAT(shell("PATH=$PWD/bin; /bin/mkdir bin; /bin/cp /bin/true bin/mine; '" TUNER_PROGRAM
                   "' trace --output bin/mine -- mine")
                 .err,
             has("an input"));
}

TEST_CASE_METHOD(Outputs, "A file within an exported folder is guarded too") {
  const std::string file = json("export --format clblast --output", {folder / "out"})["files"][0];
  fs::remove(file);
  fs::create_symlink(database, file);
  check_refused("export --format clblast --output out", database, "the database");
}

TEST_CASE_METHOD(Outputs, "A replaced file keeps its permissions, and a link stays a link") {
  const auto target = write("kept/private.csv", "old");
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(target, mode);
  fs::create_symlink("kept/private.csv", folder / "link.csv");
  fs::create_symlink("kept/new.csv", folder / "dangling.csv");
  for (const auto* name : {"link.csv", "dangling.csv"}) {
    json("export --format csv --output", {folder / name});
    CHECK(fs::is_symlink(folder / name));
    CHECK_THAT(read_whole_file(folder / name), has("Card"));
  }
  CHECK(fs::status(target).permissions() == mode);

  fs::create_symlink("loop", folder / "loop");
  CHECK_THAT(run("export --format csv --output", {folder / "loop"}).err, has("back to itself"));
}

TEST_CASE_METHOD(Outputs, "A pipe or an open descriptor is written to, not replaced") {
  const auto csv = run("export --format csv --output -").out;
  const auto export_to = tuner_in_shell + "export --format csv --output ";
  REQUIRE(mkfifo((folder / "pipe").c_str(), S_IRUSR | S_IWUSR) == 0);
  const tuner::Descriptor pipe(open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
  CHECK(shell(export_to + "pipe").status == 0);
  CHECK(fs::is_fifo(folder / "pipe"));
  std::string piped(csv.size(), ' ');
  CHECK(read(pipe.get(), piped.data(), piped.size()) == std::ssize(csv));
  CHECK(piped == csv);

  const auto log = write("log", "first\n");
  CHECK(shell(export_to + "/dev/stdout >>log; " + export_to + "/dev/fd/3 3>>log").status == 0);
  CHECK(read_whole_file(log) == "first\n" + csv + csv);
}
