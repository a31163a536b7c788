// Tuning without sizes, on the device: the result holds over a spread of them.
#include "tests/support/tuned.hpp"

using namespace tests;

TEST_CASE_METHOD(Running, "A winner without sizes is timed over the spread, and shown so") {
  const auto tuned = json("tune --kernel xaxpy --evaluations 3");
  const auto& spread = tuned.at("spread");
  CHECK(tuned.at("problem").at("n") == 4194304);
  REQUIRE(spread.at("shapes").size() > 10);
  double least = HUGE_VAL;
  for (const auto& point : spread.at("shapes"))
    least =
        std::min(least, point.at("baseline_ms").get<double>() / point.at("time_ms").get<double>());
  CHECK(spread.at("worst").get<double>() == Approx(least));
  CHECK(spread.at("geometric_mean").get<double>() >= least);
  CHECK(tuned.at("dispatch").at("shapes").size() == spread.at("shapes").size());

  CHECK(json("best --kernel xaxpy").at(0).at("spread") == spread);
  CHECK_THAT(run("best --kernel xaxpy").out, has("on average") && has("axpy n=1000 ") && has("█"));
  CHECK_THAT(run("compare").out,
             has("mean speed-up") && has("worst speed-up") && has("speed by size"));
  CHECK_THAT(run("compare --format csv").out, has("mean_speedup,worst_speedup"));
  json("tune --kernel xaxpy -n 4194304 --evaluations 1");
  const auto both = json("best");
  REQUIRE(both.size() == 2);
  CHECK(both[0].at("spread").is_null());
  CHECK(both[1].at("spread") == spread);
  CHECK(run("verify --all").status == 0);
  CHECK_THAT(launches("axpy=20000"), has("Xaxpy"));
}
