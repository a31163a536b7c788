#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/scripted_executor.hpp"
#include "tests/support/skip.hpp"

int main(int count, char** words) {
  if (count == 2 && words[1] == std::string(tests::scripted_worker_flag)) tests::serve_scripted();

  // Nothing of the user's is touched, and a tuner that runs meanwhile does not hold the tests up.
  const tests::Scratch scratch;
  setenv("TUNER_LOCK_DIR", scratch.path().c_str(), 1);
  setenv("TUNER_DB", (scratch / "results.db").c_str(), 1);
  setenv("XDG_CACHE_HOME", (scratch / "cache").c_str(), 1);
  setenv("POCL_CACHE_DIR", (scratch / "pocl").c_str(), 1);
  // Catch2 2 returns the number of failures, which must not look like a skip.
  if (Catch::Session().run(count, words) != 0) return EXIT_FAILURE;
  return tests::has_skipped ? SKIPPED_STATUS : EXIT_SUCCESS;
}
