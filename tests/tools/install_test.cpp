// What is installed runs from any folder, without the checkout.
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace tests;

namespace {

// It starts in an empty folder, with the build's folder as $1.
std::string in_shell(const std::string& script) {
  const Scratch folder;
  const auto build = std::filesystem::path(TUNER_PROGRAM).parent_path().parent_path();
  const auto outcome =
      Program({"/bin/bash", "-ec", "cd \"$0\"; " + script, folder / "", build, BLAS_USER_PROGRAM})
          .wait();
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

const std::string install = R"(cmake --install "$1" --prefix "$PWD/my tuner" >/dev/null; )";

}  // namespace

TEST_CASE("The installed program tunes an installed example, and preloads its own library") {
  const auto out = in_shell(install + R"(
    PATH="$PWD/my tuner/bin:$PATH"
    tuner --kernel my\ tuner/share/doc/tuner/configs/examples/blur.json --evaluations 1 --db a.db
    tuner trace --output calls.csv -- "$2" axpy=64
    tuner trace --output none.csv -- cat /proc/self/maps || true
    cat calls.csv)");
  CHECK_THAT(out, has("1 new trial") && has("\naxpy,32,") && has("my tuner/lib/libtuner-preload"));
}

TEST_CASE("The example builds against the installed library, tunes once, and then looks up") {
  const auto out = in_shell(install + R"(
    examples="my tuner/share/doc/tuner/configs/examples"
    cmake -S "$examples/library" -B built -DCMAKE_PREFIX_PATH="$PWD/my tuner" >/dev/null
    cmake --build built >/dev/null
    export TUNER_DB=a.db
    built/example absent.json 2>&1 || echo refused
    built/example "$examples/blur_sizes.json" > first
    built/example > second
    tail -n +2 first | diff - second
    cat first)");
  CHECK_THAT(out, has("absent.json") && has("refused\nTuned: ") && has("\n-DROWS="));
}

TEST_CASE("The man page has each command's flags, and the shell completes them") {
  const auto out = in_shell(install + R"(
    groff -man -ww -Tascii -P-cbu my\ tuner/share/man/man1/tuner.1 2>&1
    source my\ tuner/share/bash-completion/completions/tuner
    try() { COMP_WORDS=(tuner "$@"); COMP_CWORD=$#; COMPREPLY=(); _tuner; echo "[${COMPREPLY[*]}]"; }
    try ver; try --bud; try bench --ag; try --kernel xgemv_f; try run -- ls --v)");
  CHECK_THAT(out, has("tuner submit") && has("--against RUN") && !has("warning:"));
  CHECK(out.ends_with("[verify]\n[--budget]\n[--against]\n[xgemv_fast xgemv_fast_rot]\n[]\n"));
}

TEST_CASE("The package holds a program that runs, and names the libraries that it needs") {
  const auto out = in_shell(R"(
    cpack --config "$1/CPackConfig.cmake" -B . >/dev/null
    dpkg-deb --field tuner_*.deb Depends
    dpkg-deb --extract tuner_*.deb root
    ls root/usr/lib root/usr/share/man/man1
    root/usr/bin/tuner space --kernel xgemm)");
  CHECK_THAT(out, has("libclblast") && has("libtuner-preload.so") && has("tuner.1") && has("MWG"));
}
