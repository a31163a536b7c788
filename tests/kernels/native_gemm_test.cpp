#include "tests/support/native.hpp"

using namespace tuner;

TEST_CASE("Our gemm is right in each precision and transpose, whole and with k split") {
  const auto [precision, transposes] =
      GENERATE(table<Precision, std::string>({{Precision::f32, "trans_a=N trans_b=T"},
                                              {Precision::f32, "trans_a=T trans_b=T"},
                                              {Precision::f64, "trans_a=N trans_b=N"},
                                              {Precision::f64, "trans_a=T trans_b=N"}}));
  tests::Native gemm("gemm", precision, "m=150 n=97 k=211 " + transposes);
  gemm.require_right("SPLIT_K=1");
  gemm.require_right("SPLIT_K=64");
}

TEST_CASE("Our gemm is right with a GPU's parameters") {
  tests::Native("gemm", Precision::f32, "m=64 n=64 k=3200")
      .require_right(
          "TILE_M=32 TILE_N=24 TILE_K=8 ITEM_M=4 ITEM_N=6 VECTOR_M=4 VECTOR_N=2 LOAD_A=4 LOAD_B=2 "
          "LANES_M=4 UNROLL=4 BUFFERS=2 SPLIT_K=16");
}
