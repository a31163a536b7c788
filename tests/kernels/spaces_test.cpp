#include "kernels/spaces.hpp"

#include "kernels/catalogue.hpp"
#include "kernels/clblast/gemm_threshold.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/core/files.hpp"

using namespace tuner;
using namespace tuner::kernels;

namespace {

Problem xgemm(const char* sizes = "m=1024 n=1024 k=1024", Precision precision = Precision::f32) {
  return {"xgemm", precision, parse_assignments(sizes)};
}

Device small_gpu() {
  return {.name = "Small GPU",
          .type = "GPU",
          .global_memory = 1'000'000'000,
          .max_allocation = 250'000'000,
          .local_memory = 4096,
          .max_work_group_size = 64,
          .max_work_items = {64, 4, 4}};
}

}  // namespace

TEST_CASE("The stock space counts as CLBlast's tuner does") {
  std::vector<double> counts;
  for (const auto& size : load_space(xgemm(), "stock", nullptr, {})->sizes().variants)
    counts.push_back(size.count);
  CHECK(counts == std::vector<double>{578, 120800, 407, 16566});
}

TEST_CASE(
    "Samples of the wide space and their neighbours are within the limits, and fit for Gemm") {
  const auto device = small_gpu();
  const auto space = load_space(xgemm("m=1024 n=1024 k=1024", Precision::f64), "wide", &device, {});
  Random random(1);
  auto points = space->neighbours(space->sample(random).value());
  CHECK(points.size() > 20);
  for (int i = 0; i < 300; ++i) points.push_back(space->sample(random).value());
  for (const auto& point : points) {
    const auto set = space->configuration(point);
    const auto value = [&](const char* name) { return integer(set, name); };
    INFO(to_text(set));
    REQUIRE(value("MDIMC") * value("NDIMC") <= 64);
    REQUIRE(value("NDIMC") <= 4);
    REQUIRE(8 * value("KWG") * (value("SA") * value("MWG") + value("SB") * value("NWG")) <= 4096);
    for (const auto& defect : find_kernel("xgemm").defects(set))
      REQUIRE((value("GEMMK") == 1 && defect.in_every_release()));
  }
}

TEST_CASE("The wide space reaches what stock leaves out, at any size") {
  const auto set = parse_assignments(
      "GEMMK=0 KREG=1 KWG=64 KWI=8 MDIMA=1 MDIMC=1 MWG=16 NDIMB=1 NDIMC=1 NWG=8 SA=0 SB=0 STRM=0 "
      "STRN=0 VWM=16 VWN=8");
  CHECK(load_space(xgemm(), "wide", nullptr, {})->find(set));
  CHECK_FALSE(load_space(xgemm(), "stock", nullptr, {})->find(set));
  CHECK(load_space(xgemm("m=1 n=1 k=1"), "wide", nullptr, {})->nearest(set));
}

TEST_CASE("A user's space keeps the current values of what it leaves out, and the kernel's rules") {
  const tests::Scratch folder;
  const auto stock = load_space(xgemm(), "stock", nullptr, {});
  const auto current = stock->configuration(stock->enumerate()().value());
  write_file(folder / "mine.json", R"({"parameters": {"KWI": [0, 1, 2, 3, 4]}})");
  CHECK(load_space(xgemm(), folder / "mine.json", nullptr, current)->sizes().distinct.count == 3);
  write_file(folder / "mine.json",
             R"({"Parameters": {"kwi": [1, 2, 4]}, "CONSTRAINTS": ["Kwi > 1"]})");
  CHECK(load_space(xgemm(), folder / "mine.json", nullptr, current)->sizes().distinct.count == 2);
  write_file(folder / "mine.json", R"({"parameters": {"kw": [1]}})");
  CHECK_THROWS_WITH(load_space(xgemm(), folder / "mine.json", nullptr, current),
                    has("no parameter 'kw'") && has("KWI"));
  write_file(folder / "mine.json", R"({"parameters": {"KWI": ["1; evil"]}})");
  CHECK_THROWS_WITH(load_space(xgemm(), folder / "mine.json", nullptr, current),
                    has("whole number"));
}

TEST_CASE("A precision or a size that the device lacks is refused with the choices") {
  const auto& kernel = find_kernel("XGemm");
  CHECK_THROWS_WITH(require_fit(kernel, xgemm("m=8 n=8 k=8", Precision::f16), small_gpu()),
                    has("Small GPU, which lacks cl_khr_fp16; choose from 32, 3232"));
  CHECK_THROWS_WITH(require_fit(kernel, xgemm("m=9000 n=9000 k=8"), small_gpu()),
                    has("at most 250 MB"));
  CHECK_NOTHROW(require_fit(kernel, xgemm(), small_gpu()));
}

TEST_CASE("The threshold moves no further than the size needs") {
  using clblast::threshold_for;
  CHECK(threshold_for(xgemm().arguments) == 1024);
  CHECK(threshold_for(parse_assignments("m=1000 n=1000 k=1000")) == 1000);
  CHECK(threshold_for(parse_assignments("m=256 n=256 k=255")) == 255);
  CHECK(threshold_for(parse_assignments("m=1 n=1 k=1")) == 1);

  const auto moved = clblast::shapes_that_move(896, 256, Precision::f32);
  CHECK(describe_shape(moved.at(0)).starts_with("m=8 n=8 k=262144"));
  for (const auto& shape : moved)
    CHECK((threshold_for(shape) >= 256 && threshold_for(shape) < 896));
}
