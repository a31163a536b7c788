// `verify` and `sweep`, on the installed CLBlast.
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"
#include "tuner/core/json.hpp"

using namespace tests;
using tuner::Json;

TEST_CASE("Verify passes a right set in the untouched library") {
  const std::string set = GENERATE("sa=0, sb=0; PRECISION=32", "-DSA=0 -D SB=0 -DPRECISION=32");
  const auto outcome = run_tuner("verify --kernel xgemm -m 64 -n 64 -k 64 --json --set", {set});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto verdict = Json::parse(outcome.out).at(0);
  CHECK(verdict.at("verified") == true);
  CHECK(verdict.at("parameters").at("SA") == 0);
}

TEST_CASE("Verify refuses a set that breaks the kernel's rules") {
  const auto outcome = run_tuner("verify --kernel xgemm --set MDIMC=0");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has("breaks the rule") && has("MDIMC > 0"));

  const auto misfit = run_tuner("verify --kernel xgemm --set", {"MWG=48 MDIMC=16 VWM=2"});
  CHECK(misfit.status == 1);
  CHECK_THAT(misfit.out, has("(MDIMC * VWM) == 0, with MDIMC=16 MWG=48 VWM=2\n"));
}

TEST_CASE("A sweep goes on past a value that fails") {
  const auto outcome = run_tuner("sweep --kernel xgemm -m 64 -n 64 -k 64 --range kwi=2:4 --json");
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const auto trials = Json::parse(outcome.out);
  REQUIRE(trials.size() == 3);
  CHECK(trials[1].at("status") == "build failed");
  CHECK(trials[2].at("time_ms") > 0);
}
