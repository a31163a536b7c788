// Every kernel's calls and host references, against the installed CLBlast on the first device.
#include "kernels/catalogue.hpp"
#include "kernels/spaces.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"

using namespace tuner;

namespace {

struct Library {
  explicit Library(const std::string& name, const char* sizes, Precision precision = Precision::f32)
      : kernel(kernels::find_kernel(name)),
        device(tests::first_device()),
        problem{kernel.name(), precision, kernel.arguments(parse_assignments(sizes))},
        session(tests::context(), {device, problem, 2}) {}

  Request request(const char* changes = "") const {
    return {.problem = problem,
            .configuration = overlay(session.installation().current, parse_assignments(changes)),
            .plan = {.min_runs = 2, .max_runs = 2}};
  }

  Trial run(const char* changes) { return run_all(session.pool(), {request(changes)}).front(); }

  const kernels::Kernel& kernel;
  Device device;
  Problem problem;
  app::Session session;
};

}  // namespace

// A sibling's check counts only if the current set passes it, so a wrong reference would go unseen.
TEST_CASE("CLBlast's default parameters pass every check, siblings included") {
  const auto* kernel = GENERATE(from_range(kernels::clblast_kernels()));
  const auto precision = GENERATE(Precision::f32, Precision::c64);
  if (std::ranges::count(kernel->info().precisions, precision) == 0) return;
  if (kernel->info().method == kernels::Method::sweep) return;
  Library library(kernel->name(), "m=256 n=256 k=16 height=10 width=10 batch_count=2", precision);
  std::vector<Request> requests;
  for (const auto& check : kernel->plan(library.problem, library.device, {}).checks) {
    auto& request = requests.emplace_back(library.request());
    request.shapes = check.shapes;
    request.program = check.program;
  }
  const auto trials = run_all(library.session.pool(), requests);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    INFO(to_text(library.problem) << " " << requests[i].program << ": " << trials[i].cause);
    CHECK(trials[i].status == Status::ok);
  }
}

TEST_CASE("A set for which the library launches another kernel fails, and is not in the space") {
  Library library("copy", "m=64 n=64");
  const char* too_wide = "COPY_DIMX=32 COPY_VW=4 COPY_DIMY=1 COPY_WPT=1";
  CHECK_THAT(library.run(too_wide).cause, has("did not launch CopyMatrixFast"));
  CHECK(library.run("COPY_DIMX=16 COPY_VW=4 COPY_DIMY=1 COPY_WPT=1").status == Status::ok);
  CHECK_FALSE(kernels::load_space(library.problem, "wide", &library.device, {})
                  ->find(parse_assignments(too_wide)));
}

TEST_CASE("A reduction that drops terms is found wrong") {
  Library library("xdot", "n=100000");
  CHECK(library.run("WGS1=48 WGS2=32").status == Status::wrong_result);
  CHECK(library.run("WGS1=64 WGS2=32").status == Status::ok);
}

TEST_CASE("The direct kernel is right, and stays in its buffers, at awkward sizes") {
  Library library("xgemm_direct",
                  GENERATE("m=10 n=500 k=64", "m=130 n=293 k=237", "m=100 n=500 k=800"));
  CHECK(library.run("WGD=32 MDIMCD=8 NDIMCD=8 MDIMAD=8 NDIMBD=8 VWMD=4 VWND=2 KWID=2").status ==
        Status::ok);
}

TEST_CASE("A set that breaks only Syrk fails its verification") {
  Library library("xgemm", "m=96 n=64 k=32");
  const auto request = library.request(
      "GEMMK=0 KREG=1 KWG=16 KWI=1 MDIMA=8 MDIMC=8 MWG=96 NDIMB=8 NDIMC=8 NWG=64 SA=0 SB=0 VWM=1 "
      "VWN=1");
  CHECK(run_all(library.session.pool(), {request}).front().status == Status::ok);
  const auto checks = library.kernel.plan(library.problem, library.device, {}).checks;
  const VerificationRules rules{library.problem, library.request().configuration};
  CHECK(is_failure(verify(library.session.pool(), rules, {request.configuration, checks}).status));
}

TEST_CASE("The stock spaces have the stock tuners' sizes") {
  const auto [name, size] = GENERATE(table<std::string, double>({{"copy", 144},
                                                                 {"pad", 81},
                                                                 {"xgemm_direct", 8420},
                                                                 {"xconvgemm", 193},
                                                                 {"xgemv_fast", 30},
                                                                 {"xger", 216}}));
  const Problem problem{name, Precision::f32, kernels::find_kernel(name).info().default_arguments};
  CHECK(kernels::load_space(problem, "stock", nullptr, {})->sizes().distinct.count == size);
}

TEST_CASE("XgemvFast with WPT2 above 1 fails in a row-major transposed call, and cannot win") {
  const auto& kernel = kernels::find_kernel("xgemv_fast");
  const auto device = tests::first_device();
  const Problem problem{kernel.name(), Precision::f32, parse_assignments("m=64 n=64")};
  app::Session session(tests::context(), {device, problem, 1});
  const auto status_of = [&](const Configuration& set) {
    const auto shape = parse_assignments("m=64 n=68 layout=row trans_a=T");
    return run_all(session.pool(), {{problem, set, {shape}}}).front().status;
  };
  const auto sound = parse_assignments("VW2=1 WGS2=4 WPT2=1");
  const auto faulty = parse_assignments(GENERATE("VW2=1 WGS2=4 WPT2=8", "VW2=1 WGS2=4 WPT2=2"));
  CHECK(status_of(sound) == Status::ok);
  CHECK(is_failure(status_of(faulty)));
  const auto checks = kernel.plan(problem, device, sound).checks;
  CHECK(is_failure(verify(session.pool(), {problem, sound}, {faulty, checks}).status));
  CHECK(kernel.plan(problem, device, faulty).exclusion(sound).empty());
  CHECK_THAT(kernel.plan(problem, device, sound).exclusion(faulty), has("WPT2=1"));
}
