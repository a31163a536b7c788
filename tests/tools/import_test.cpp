#include <regex>

#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;
using tuner::Json;

namespace {

// As the stock tuner of 2017 wrote it.
constexpr const char* old_xgemm = R"({
  "kernel_family": "xgemm_1", "precision": "32", "arg_m": "1024", "arg_n": "1024", "arg_k": "1024",
  "clblast_device_type": "GPU", "clblast_device_vendor": "AMD", "clblast_device_name": "Old card",
  "results": [{"kernel": "Xgemm", "time": 2.5, "parameters": {"MWG": 64, "NWG": 32, "PRECISION": 32}}]})";

constexpr const char* cut_off_cache =
    R"({"device_name": "Card", "kernel_name": "blur", "problem_size": [8, 8],
"tune_params_keys": ["x"], "cache": {
"1": {"x": 1, "time": 2.0},
"2": {"x": 2, "time": "CompilationFailedConfig"},
"3": {"x": 3, "time": 1.5},)";

}  // namespace

TEST_CASE_METHOD(Results, "A file imports once, however it is saved or packed") {
  const auto text = axpy_file("Card", {3, 1, 2});
  CHECK(json("import", {write("a.json", text)}).at("new_results") == 3);
  write("marked.txt", "\xEF\xBB\xBF" + std::regex_replace(text, std::regex("\n"), "\r\n"));
  write("tight", Json::parse(text).dump());
  REQUIRE(shell("gzip -k a.json; tar czf b.tgz a.json; zip -q c.zip tight b.tgz").status == 0);
  for (const char* name : {"a.json", "marked.txt", "tight", "a.json.gz", "b.tgz", "c.zip"}) {
    const auto totals = json("import", {folder / name});
    CHECK(totals.at("results") >= 3);
    CHECK(totals.at("new_results") == 0);
  }
  const auto best = json("best");
  REQUIRE(best.size() == 1);
  CHECK(best[0].at("parameters").at("WGS") == 128);
  CHECK(best[0].at("verified") == false);
  CHECK_THAT(run("best").out, has("not verified here"));
}

TEST_CASE_METHOD(Results,
                 "A folder's old results are completed, and its other files skipped by name") {
  write("in/old.json", old_xgemm);
  write("in/package.json", R"({"name": "unrelated"})");
  write("in/sub/none.json", R"({"kernel_family": "copy", "precision": "32", "results": []})");
  const auto outcome = run("import", {folder / "in"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err,
             has("package.json: it is JSON, but") && has("none.json: it holds no results"));
  CHECK(json("best").at(0).at("parameters") ==
        Json{{"GEMMK", 0}, {"KREG", 1}, {"MWG", 64}, {"NWG", 32}});
}

TEST_CASE_METHOD(Results, "A set that is known to be wrong is flagged wherever it is shown") {
  const auto file =
      write("a.json", std::regex_replace(old_xgemm, std::regex("\"MWG\""), "\"GEMMK\": 1, $&"));
  CHECK_THAT(run("import", {file}).err, has("before 1.6.3"));
  for (const char* command : {"best", "best --json", "compare", "compare --format csv",
                              "export --format csv --output -"}) {
    CHECK_THAT(run(command).out, has("before 1.6.3"));
  }
  CHECK(run("export --format clblast --output", {folder / "out"}).status == 1);
}

TEST_CASE_METHOD(Results, "A cache file that a crash cut off imports, also within an entry") {
  CHECK(json("import", {write("a", cut_off_cache)}).at("new_results") == 3);
  CHECK(json("import", {write("b", cut_off_cache + std::string(R"("4": {"x": 4, "ti)"))})
            .at("new_results") == 0);
  CHECK(json("best --kernel blur").at(0).at("time_ms") == 1.5);
}

TEST_CASE_METHOD(Results, "CLBlast's database imports, or else nothing of it does") {
  const auto file = [](const std::string& last) {
    const std::string head =
        R"({"kernel_family": "xaxpy", "precision": "32", "arg_n": "64", "parameter_names": ["VW", "WGS", "WPT"], "clblast_device_name": )";
    return R"({"sections": [)" + head + R"("A", "results": [["1,64,2", 0.5]]},)" + head +
           R"("B", "results": [[")" + last + R"(", 0.5]]}]})";
  };
  const auto refused = run("import", {write("database.json", file("1,x,2"))});
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, has("database.json: sections[1]") && has("WGS"));
  CHECK(json("best").empty());
  CHECK(json("import", {write("database.json", file("1,32,2"))}).at("new_results") == 2);
}

TEST_CASE_METHOD(Results, "A damaged file is named with the place, and the others are stored") {
  const auto text = axpy_file("Card", {3, 1, 2});
  const auto outcome =
      run("import", {write("cut.json", text.substr(0, text.size() - 40)),
                     write("whole.json", axpy_file("Other", {1})), folder / "absent"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("cut.json: not valid JSON") && has("line") && has("absent"));
  CHECK(json("best").size() == 1);
}

TEST_CASE_METHOD(Results, "Verify runs an imported winner on its device, which then counts") {
  const std::string device = json("devices").at(0).at("name");
  json("import", {write("a.json", axpy_file(device, {2, 1}))});
  CHECK(json("verify --kernel xaxpy").at(0).at("verified") == true);
  CHECK(json("best").at(0).at("verified") == true);
}

TEST_CASE_METHOD(Results, "A long export that is damaged near its end leaves nothing stored") {
  const auto file = write("a.json", axpy_file("Card", std::vector<double>(3000, 1.0)));
  REQUIRE(json("import", {file}).at("new_results") == 3000);
  const auto whole = run("export --format json --output -").out;
  auto damaged = whole;
  damaged.replace(damaged.rfind(R"("status":"ok")"), 13, R"("status":"no")");
  const std::string other = "--db=" + (folder / "other.db");
  CHECK_THAT(run("import", {write("damaged.json", damaged), other}).err, has("trials[2999]"));
  CHECK(json("import", {write("whole.json", whole), other}).at("new_results") == 3000);
  CHECK(run("export --format json --output -", {other}).out == whole);
}

TEST_CASE_METHOD(Results, "A cache imports with Python's NaN, with a tail of NULs, and with ties") {
  const auto entries = GENERATE(
      R"("1": {"x": 1, "time": 2, "GB/s": -Infinity}, "2": {"x": 2, "time": NaN}, "3": {"x": 3, "time": 2},)",
      R"("3": {"x": 3, "time": 2}, "2": {"x": 2, "time": NaN}, "1": {"x": 1, "time": 2, "GB/s": Infinity},)");
  const auto file =
      std::string(R"({"tune_params_keys": ["x"], "cache": {)") + entries + std::string(99, '\0');
  CHECK(json("import", {write("a", file)}).at("new_results") == 3);
  CHECK(json("best").at(0).at("parameters").at("x") == 1);
}
