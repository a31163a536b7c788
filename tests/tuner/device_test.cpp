#include <fstream>

#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/backend/opencl/diagnosis.hpp"
#include "tuner/core/text.hpp"

using namespace tuner;

TEST_CASE("A GPU that OpenCL does not show is explained") {
  const tests::Scratch root;
  const auto add_gpu = [&](const std::string& node, const char* vendor) {
    std::filesystem::create_directories(root / ("sys/class/drm/" + node + "/device"));
    std::ofstream(root / ("sys/class/drm/" + node + "/device/vendor")) << vendor << '\n';
  };
  add_gpu("renderD128", "0x8086");
  add_gpu("renderD129", "0x1002");
  std::filesystem::create_directories(root / "dev/dri");
  std::ofstream(root / "dev/dri/renderD128") << "";
  const opencl::Surroundings machine{true, {"Clover", "rusticl"}, root.path()};

  const auto hints = join(opencl::diagnose({{.vendor = "Intel", .type = "CPU"}}, machine));
  CHECK_THAT(hints, has("nvidia.icd") && has("OCL_ICD_VENDORS"));
  CHECK_THAT(hints, has("Intel GPU") && has("intel-opencl-icd"));
  CHECK_THAT(hints, has("AMD GPU is present, but you have no access") && has("group 'render'"));
  CHECK_THAT(hints, has("'Clover' has no device") && has("RUSTICL_ENABLE"));

  const std::vector<Device> all{{.vendor = "NVIDIA Corporation", .type = "GPU"},
                                {.vendor = "Intel(R) Corporation", .type = "GPU"},
                                {.vendor = "Advanced Micro Devices, Inc.", .type = "GPU"}};
  CHECK(opencl::diagnose(all, {true, {}, root.path()}).empty());
}

TEST_CASE("Distinct devices stay distinct, and a driver update keeps the hardware") {
  const Device card{
      .name = "Radeon RX 6800 (navi21, LLVM 15.0.6)", .platform = "rusticl", .driver = "22.3"};
  auto twin = card;
  twin.index_in_platform = 1;
  auto other_driver = card;
  other_driver.platform = "Clover";
  auto updated = card;
  updated.name = "Radeon RX 6800 (navi21, LLVM 17.0.1)";
  updated.driver = "24.0";
  updated.index = 3;

  CHECK(card.model() == "Radeon RX 6800");
  CHECK(twin.hardware_id() != card.hardware_id());
  CHECK(other_driver.hardware_id() != card.hardware_id());
  CHECK(updated.hardware_id() == card.hardware_id());
  CHECK(updated.id() != card.id());
}

TEST_CASE("A model is its architecture and its name") {
  const Device older{.name = "QUALCOMM Adreno(TM)",
                     .vendor = "QUALCOMM",
                     .type = "GPU",
                     .c_version = "OpenCL C 2.0 Adreno(TM) 640"};
  auto newer = older;
  newer.c_version = "OpenCL C 3.0 Adreno(TM) 740";
  CHECK(newer.model() == "QUALCOMM Adreno(TM) (OpenCL C 3.0 Adreno(TM) 740)");
  CHECK(newer.model_name() == older.model_name());
  CHECK(newer.hardware_id() != older.hardware_id());
  CHECK_FALSE(newer.matches_model(older));
  CHECK(newer.matches_model({.name = older.name}));
}

TEST_CASE("Machines are told apart by their hardware, and not by their host names") {
  const Device card{
      .name = "Card", .type = "GPU", .host = "a", .platform = "P", .compute_units = 8};
  auto other = card;
  other.host = "b";
  CHECK(other.id() == card.id());
  other.global_memory = std::int64_t{8} << 30;
  CHECK_FALSE(other.is_same_hardware(card));

  auto fewer_units = card;
  fewer_units.compute_units = 4;
  CHECK(fewer_units.id() != card.id());
  CHECK(fewer_units.is_same_hardware(card));
}
