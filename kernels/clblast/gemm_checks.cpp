#include "kernels/clblast/gemm_checks.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

namespace tuner::kernels::clblast {

std::vector<std::string> awkward_gemm_shapes(const std::string& prefix) {
  // The larger ones span several tiles, and differ in m and n both ways.
  constexpr std::array cycle{"m=130 n=293 k=37", "m=7 n=13 k=5", "m=259 n=67 k=131"};
  std::vector<std::string> shapes{prefix + " m=1 n=1 k=1", prefix + " m=512 n=256 k=128 beta=1.5"};
  for (const char* layout : {"col", "row"}) {
    for (const char* trans_a : {"N", "C"}) {  // for real numbers, C is a plain transpose
      for (const char* trans_b : {"N", "T"}) {
        for (const char* loose : {"", "offset=3 pad=5 beta=-0.5"}) {
          shapes.push_back(fmt::format("{} {} layout={} trans_a={} trans_b={} {}", prefix,
                                       cycle.at(shapes.size() % cycle.size()), layout, trans_a,
                                       trans_b, loose));
        }
      }
    }
  }
  return shapes;
}

std::vector<Shape> strided_fault_shapes(const Configuration& xgemm) {
  const auto side = std::lcm(integer(xgemm, "MWG"), integer(xgemm, "NWG"));
  const auto depth =
      std::lcm(integer(xgemm, "KWG") * integer(xgemm, "KREG"), integer(xgemm, "VWM"));
  std::vector<Shape> shapes;
  for (const char* irregular : {"offset", "gap"}) {
    shapes.push_back(parse_assignments(
        fmt::format("m={0} n={0} k={1} batch=2 path=indirect {2}=16", side, depth, irregular)));
  }
  return shapes;
}

std::vector<Sibling> gemm_siblings(const std::string& path) {
  constexpr double builds = 1.5;  // the kernel once more, and the helpers
  const auto shape = "m=70 n=33 offset=3 pad=5 beta=-1 path=" + path;
  // Rounded up to a power of two below 128, k = 129 is a multiple of no larger one.
  const std::string batch = " batch=2 beta=-0.5 path=" + path;
  std::vector<Sibling> siblings{{"", {"m=70 n=33 k=129" + batch, "m=33 n=70 k=24" + batch}, builds},
                                {"symm", {shape}, builds},
                                {"hemm", {shape + " triangle=upper"}, builds, is_complex},
                                {"trmm", {shape}, builds},
                                {"trsm", {shape}, builds, is_not_half}};
  if (path == "direct") return siblings;
  // These pad to both tile sizes in turn, which goes wrong where n is below the larger. They skip
  // tiles only from three a side, and n = 530 takes three of 256.
  siblings.push_back({"syrk", {"n=50 k=17 beta=-1", "n=530 k=40 offset=3 pad=5 beta=-1"}, builds});
  siblings.push_back({"herk", {"n=50 k=17 beta=-1 triangle=upper"}, builds, is_complex});
  return siblings;
}

}  // namespace tuner::kernels::clblast
