#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;
using tuner::Json;
using tuner::read_file;

namespace {

struct Tuned : Results {
  Tuned() { json("--kernel xaxpy -n 65536 --evaluations 3 --seed 1 --cold"); }

  std::string exported(const std::string& format, const std::string& name) const {
    return json("export --format " + format + " --output", {folder / name}).at("files").at(0);
  }
};

}  // namespace

TEST_CASE_METHOD(Tuned, "The JSON form loses nothing, and meets its schema") {
  json("import", {write("a.json", axpy_file("Card", {3, 1}))});
  const auto first = exported("json", "first.json");
  const auto validation = Program({"/usr/bin/python3", "-m", "jsonschema", "-i", first,
                                   std::string(SOURCE_FOLDER) + "/docs/results.schema.json"})
                              .wait();
  INFO(validation.err);
  CHECK(validation.status == 0);
  CHECK(json("import", {first}).at("new_results") == 0);

  const auto original = database;
  for (const auto& source : {first, original}) {
    database = source + ".db";
    json("import", {source});
    CHECK(read_file(exported("json", "again.json")) == read_file(first));
    CHECK(json("best --device 0").at(0).at("verified") == false);
  }
}

TEST_CASE_METHOD(Tuned, "Other tuners' formats come back as the same problem on the same device") {
  const auto before = json("best").at(0);
  const auto file = exported(GENERATE("t4", "kernel-tuner", "clblast"), "out");
  database = folder / "second.db";
  CHECK(json("import", {file}).at("new_results") > 0);
  const auto after = json("best").at(0);
  for (const char* key : {"device", "kernel", "precision", "problem"})
    CHECK(after.at(key) == before.at(key));
}

TEST_CASE_METHOD(Results,
                 "Filters choose what is exported, and a choice that is needed is asked for") {
  json("import", {write("a.json", axpy_file("=Card, \"A\"", {3, 1})),
                  write("b.json", axpy_file("Other", {1}))});
  const auto csv = run("export --format csv --output - --device card").out;
  CHECK_THAT(csv, has("\n\"'=Card, \"\"A\"\"\",") && !has("Other"));
  const auto unchosen = run("export --format t4 --output", {folder / "out.json"});
  CHECK(unchosen.status == 2);
  CHECK_THAT(unchosen.err, has("--device") && has("Other"));
  CHECK(run("export --format json --precision 64 --output", {folder / "out.json"}).status == 1);
  CHECK_FALSE(std::filesystem::exists(folder / "out.json"));
  CHECK(run("export --format json --output", {database}).status == 2);
  CHECK(run("export --format kernel-tuner --device other --output -").out.ends_with("}}\n}"));
}
