// The installed CLBlast, in real workers on the first device.
#include "kernels/catalogue.hpp"
#include "kernels/clblast/build_modes.hpp"
#include "tests/support/context.hpp"
#include "tests/support/skip.hpp"

using namespace tuner;

namespace {

constexpr const char* plain =
    "GEMMK=0 KREG=1 KWG=16 KWI=1 MDIMA=4 MDIMC=4 MWG=16 NDIMB=4 NDIMC=4 NWG=16 SA=0 SB=0 STRM=0 "
    "STRN=0 VWM=2 VWN=2";
constexpr const char* oblong =
    "GEMMK=1 KREG=4 KWG=1 MDIMA=8 MDIMC=8 MWG=64 NDIMB=8 NDIMC=8 VWM=4 VWN=4";

struct Library {
  explicit Library(const char* sizes, Precision precision = Precision::f32)
      : device(tests::first_device()),
        problem{"xgemm", precision, parse_assignments(sizes)},
        session(tests::context(), {device, problem, 2}) {}

  static Configuration set(const std::string& changes) {
    return overlay(parse_assignments(plain), parse_assignments(changes));
  }

  Trial run(const std::string& changes, const char* shape = "",
            const std::string& mode = kernels::clblast::reduced) {
    return run_all(session.pool(), {{problem, set(changes), {parse_assignments(shape)}, {}, mode}})
        .front();
  }

  Trial verify(const std::string& changes) {
    const auto checks = kernels::find_kernel("xgemm").plan(problem, device, {}).checks;
    return tuner::verify(session.pool(), {problem, set("")}, {set(changes), checks});
  }

  Device device;
  Problem problem;
  app::Session session;
};

// Both variants run alone, are timed on two clocks, and are right.
void check_variants(Precision precision) {
  const auto device = tests::first_device();
  if (const auto missing = device.missing_extension(precision); !missing.empty())
    return tests::skip(device.name + " lacks " + missing);
  Library library("m=256 n=128 k=128", precision);
  for (const char* variant : {"GEMMK=0", "GEMMK=1 KREG=2"}) {
    const auto trial = library.run(variant);
    INFO(variant << ", precision " << number(precision) << ": " << trial.cause);
    REQUIRE(trial.status == Status::ok);
    CHECK(integer(trial.measurements.at(0).metrics, scratch_metric) == 0);
    CHECK(trusted_clock(trial.measurements[0].samples) == Clock::device);
  }
}

}  // namespace

TEST_CASE("Both variants are right in single precision") {
  check_variants(GENERATE(Precision::f32, Precision::c32));
}

TEST_CASE("Both variants are right in double precision", "[optional][double]") {
  check_variants(GENERATE(Precision::f64, Precision::c64));
}

TEST_CASE("Both variants are right in half precision", "[optional][half]") {
  check_variants(Precision::f16);
}

TEST_CASE("A reduced program is replaced when a call needs more of it") {
  Library library("m=32 n=32 k=32");
  CHECK(library.run("").status == Status::ok);
  const auto padded = library.run("", "m=10 n=500 k=800 layout=row");
  REQUIRE(padded.status == Status::ok);
  CHECK(integer(padded.measurements.at(0).metrics, scratch_metric) > 0);
  for (const char* shape :
       {"path=direct m=10 n=500 k=64", "path=direct m=130 n=293 k=237 layout=row"}) {
    CHECK(library.run("", shape).status == Status::ok);
  }
}

TEST_CASE("A set that does not build or launch is reported with the driver's words") {
  Library library("m=32 n=32 k=32");
  const auto unbuilt = library.run("VWM=3");
  CHECK(unbuilt.status == Status::build_failed);
  CHECK_THAT(unbuilt.cause, has("error"));
  CHECK(library.run("MWG=128 NWG=128 MDIMC=128 NDIMC=128 VWM=1 VWN=1").status ==
        Status::launch_failed);
  CHECK(is_failure(library.run("MWG=0").status));
  CHECK(library.run("").status == Status::ok);
}

TEST_CASE("Oblong GEMMK=1 tiles are found wrong, and the damage stays with them") {
  Library library("m=1024 n=1024 k=64");
  // The fix of 1.6.3 shows in which sizes need no padding.
  const auto probe = library.run(oblong + std::string(" NWG=32"), "m=32 n=64 k=4");
  const bool is_fixed =
      probe.status == Status::ok && integer(probe.measurements.at(0).metrics, scratch_metric) == 0;
  CHECK((library.run(oblong + std::string(" NWG=32")).status == Status::wrong_result) != is_fixed);
  // This one writes megabytes past C.
  CHECK(is_failure(library.run(oblong + std::string(" NWG=128")).status) != is_fixed);
  CHECK(library.run("").status == Status::ok);
  CHECK(library.run("VWN=1").status == Status::ok);
}

TEST_CASE("A set that is right in Gemm and wrong in batched Gemm fails its verification") {
  Library library("m=64 n=64 k=64");
  const char* changes = "KWG=8 VWM=16 MDIMA=1 MDIMC=1";
  CHECK(library.run(changes).status == Status::ok);
  CHECK(is_failure(library.run(changes, "batch=2 k=24").status));
  const auto verdict = library.verify(changes);
  CHECK(verdict.status == Status::wrong_result);
  CHECK_THAT(verdict.cause, has("batched Gemm"));
}

TEST_CASE("GEMMK=1 is right in Gemm, and is found wrong in Syrk with the largest tiles too") {
  Library library("m=64 n=64 k=64");
  const auto tile = std::to_string(GENERATE(96, 256));
  const auto set = "GEMMK=1 VWM=1 VWN=1 MDIMC=32 NDIMC=32 MWG=" + tile + " NWG=" + tile;
  CHECK(library.run(set).status == Status::ok);
  CHECK_THAT(library.verify(set).cause, has("syrk"));
  CHECK_THAT(kernels::find_kernel("xgemm").defects(Library::set(set)).at(0).text, has("Syrk"));
}

TEST_CASE("KREG above 1 is found wrong in batched Gemm, also where it divides KWG") {
  Library library("m=64 n=64 k=64");
  const char* changes = "GEMMK=1 KREG=2 KWG=16";
  CHECK(library.run(changes).status == Status::ok);
  CHECK(is_failure(library.run(changes, "batch=2 k=40").status));
  CHECK_THAT(library.verify(changes).cause, !has("syrk"));  // the batches are checked first
  CHECK(kernels::find_kernel("xgemm").defects(Library::set(changes)).size() == 2);
}
