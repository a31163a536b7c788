#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"

using namespace tests;

TEST_CASE_METHOD(Tuned, "An imported threshold does not replace one that was measured here") {
  store_gemm();
  const tuner::Json file{
      {"kernel_family", "gemm_routine"},
      {"precision", "32"},
      {"arg_from", "64"},
      {"arg_to", "2048"},
      {"arg_step", "64"},
      {"clblast_device_name", device.name},
      {"results", {{{"time", 1}, {"parameters", {{"XGEMM_MIN_INDIRECT_SIZE", 1984}}}}}}};
  json("import", {write("threshold.json", file.dump())});
  const auto header = run("export --format header --output -");
  CHECK_THAT(header.err, has("a threshold was measured here"));
  CHECK_THAT(header.out, has("XGEMM_MIN_INDIRECT_SIZE") && !has("1984"));
}
