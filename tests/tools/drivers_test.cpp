// Why a driver gives no device, with the real loader and PoCL.
#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;

TEST_CASE_METHOD(Results, "A listed driver that does not load is named with the loader's error") {
  write("vendors/absent.icd", "libabsent-driver.so\n");
  write("vendors/damaged.icd", write("damaged.so", std::string(4096, 'x')));
  write("vendors/other.icd", "libm.so.6\n");
  write("vendors/windows.icd", "libm.so.6\r\n");
  const Words environment{"OCL_ICD_VENDORS=" + (folder / "vendors"), "TUNER_DB=" + database};
  const auto check_causes = [](const std::string& notes) {
    CHECK_THAT(notes, has("absent.icd did not load: libabsent-driver.so: cannot open") &&
                          has("invalid ELF header") && has("libm.so.6 is no OpenCL driver") &&
                          has("carriage return") && !has("pocl-opencl-icd") && !has("pocl.icd"));
  };
  for (const char* command : {"devices", "tune --kernel xaxpy"}) {
    const auto outcome = run_tuner(command, {}, environment);
    CHECK(outcome.status == 1);
    check_causes(outcome.err);
  }

  std::filesystem::copy("/etc/OpenCL/vendors/pocl.icd", folder / "vendors");
  const auto beside = run_tuner("devices", {}, environment);
  CHECK(beside.status == 0);
  check_causes(beside.err);
}

TEST_CASE_METHOD(Results, "Installing a driver is advised only where none is listed") {
  CHECK_THAT(run_tuner("devices", {}, {"OCL_ICD_VENDORS=" + folder.path()}).err,
             has("No driver is listed in " + folder.path()) && has("pocl-opencl-icd"));
}

TEST_CASE_METHOD(Results, "A cache folder that PoCL cannot make is named") {
  const auto cache = write("file", "") + "/cache";
  CHECK_THAT(run_tuner("devices", {}, {"POCL_CACHE_DIR=" + cache}).err,
             has(cache + ": Not a directory") && has("POCL_CACHE_DIR") && !has("pocl-opencl-icd"));
}
