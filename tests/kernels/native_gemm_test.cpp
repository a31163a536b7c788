#include "tests/support/native.hpp"

using namespace tuner;

TEST_CASE("The native gemm is right in each precision and transpose, whole and with k split") {
  const auto [precision, transposes] =
      GENERATE(table<Precision, std::string>({{Precision::f32, "trans_a=N trans_b=T"},
                                              {Precision::f32, "trans_a=T trans_b=T"},
                                              {Precision::f64, "trans_a=N trans_b=N"},
                                              {Precision::f64, "trans_a=T trans_b=N"},
                                              {Precision::f16, "trans_a=N trans_b=N"},
                                              {Precision::f16, "trans_a=T trans_b=T"}}));
  tests::Native gemm("gemm", precision, "m=150 n=97 k=211 " + transposes);
  gemm.require_right("SPLIT_K=1");
  gemm.require_right("SPLIT_K=64");
  gemm.require_right("SPLIT_K=0 GROUPS=7");
}

TEST_CASE("The processor's gemm is right at the widths of NEON and AVX-512") {
  const auto* const set =
      GENERATE("VECTOR_M=4 ITEM_M=8 ITEM_N=12", "VECTOR_M=16 ITEM_M=48 ITEM_N=8");
  tests::Native("gemm", Precision::f32, "m=150 n=97 k=211 trans_a=T")
      .require_right(std::string("VARIANT=1 TILE_M=96 TILE_N=96 TILE_K=64 VECTOR_N=1 LANES_M=1 ") +
                     set);
}

TEST_CASE("The native gemm is right with a GPU's parameters") {
  const auto [precision, sizes] = GENERATE(table<Precision, std::string>(
      {{Precision::f32, "m=64 n=64 k=3200"}, {Precision::f16, "m=64 n=64 k=320 trans_b=T"}}));
  tests::Native("gemm", precision, sizes)
      .require_right(
          "VARIANT=0 TILE_M=32 TILE_N=24 TILE_K=8 ITEM_M=4 ITEM_N=6 VECTOR_M=4 VECTOR_N=2 LOAD_A=4 "
          "LOAD_B=2 LANES_M=4 UNROLL=4 BUFFERS=2 SPLIT_K=0 GROUPS=96");
}

TEST_CASE("The native gemv is right in both variants, whole and with its sums split") {
  const auto precision = GENERATE(Precision::f32, Precision::f64);
  const std::string transpose = GENERATE("N", "T");
  tests::Native gemv("gemv", precision, "m=515 n=303 trans_a=" + transpose);
  for (const std::string variant : {"VARIANT=1 ITEMS=1 LANES_N=1 LANES_T=1 TILE=512 ",
                                    "VARIANT=0 ITEMS=64 LANES_N=8 LANES_T=32 VECTOR=4 TILE=1 "}) {
    gemv.require_right(variant + "GROUPS=1");
    gemv.require_right(variant + "GROUPS=60 LEAST_PART=1024");
  }
}
