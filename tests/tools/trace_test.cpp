#include <csignal>

#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;

namespace {

struct Tracing : Results {
  Words command(const Words& program) const {
    return tuner_command("trace --output " + path + " --", program);
  }
  std::string file() const { return tuner::read_file(path); }

  std::string path = folder / "calls.csv";
};

}  // namespace

TEST_CASE_METHOD(Tracing, "Calls are counted once, over both interfaces, threads and processes") {
  const auto outcome = Program(command({"/bin/sh", "-c",
                                        "$0 gemm=9,10,11 c_gemm=9,10,11 temp=5,5,5; $0 gemm=8,8,8 "
                                        "threads=9,10,11 symm=6,7 gaps=2,3,4 exit=3",
                                        BLAS_USER_PROGRAM}))
                           .wait();
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.out, has("temp 0\n"));
  CHECK(file().starts_with("routine,precision,layout,trans_a,trans_b,m,n,k,count,lda,"));
  CHECK_THAT(file(), has("\ngemm,32,col,N,N,9,10,11,22,9,11,9,0,0,0,,,,,,1,") &&
                         has("\ngemm,32,col,N,N,8,8,8,21,") && has("\nsymm,32,col,,,6,7,,1,") &&
                         has(",2,1,,,,8,12,12,") && has("libclblast.so"));
  CHECK(std::ranges::count(file(), '\n') == 5);
}

TEST_CASE_METHOD(Tracing, "A signal reaches the program, and its calls are kept") {
  const int signal = GENERATE(SIGTERM, SIGINT, SIGHUP);
  Program traced(command({BLAS_USER_PROGRAM, "axpy=100", "wait"}), {},
                 [&] { std::signal(signal, SIG_DFL); });
  REQUIRE(eventually([&] { return traced.err_so_far().find("waiting") != std::string::npos; }));
  kill(traced.pid(), signal);
  CHECK(traced.wait().status == 128 + signal);
  CHECK_THAT(file(), has("\naxpy,32,"));
}

TEST_CASE_METHOD(Tracing, "A program without calls gets an explanation, and its streams") {
  const auto outcome =
      shell(fmt::format("echo in | '{}' trace --output calls.csv cat", TUNER_PROGRAM));
  CHECK(outcome.out == "in\n");
  CHECK_THAT(outcome.err, has("saw no CLBlast call") && has("statically"));
  CHECK_THAT(run("tune --workload " + path).err, has("lists no calls"));
}

TEST_CASE_METHOD(Tracing, "A mistake costs neither a run of the program nor an earlier trace") {
  write("calls.csv", "earlier");
  CHECK(Program(command({"no-such-program"})).wait().status == 127);
  CHECK(file() == "earlier");
  const auto outcome = run("trace --output " + path + "/below echo ran");
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
}
