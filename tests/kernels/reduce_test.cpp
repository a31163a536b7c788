#include "kernels/clblast/reduce.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"

using tuner::kernels::clblast::reduce_source;

namespace {

constexpr std::string_view source = R"(
#define INLINE_FUNC inline
#define Twice(x) { \
  by_macro(x); }
INLINE_FUNC int by_macro(int x) { return x; }
INLINE_FUNC int leaf(int x) { return x; }
INLINE_FUNC int shared(int x
                       #if EXTRA == 1
                         , int y
                       #endif
                       ) {
  return leaf (x);  // a brace in a comment: }
}
INLINE_FUNC void only_for_second(void) {
  #pragma unroll
  for (;;) { }
}
__kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void First(__global int* out) { out[0] = shared(1); }
#if RELAXED == 1
  __kernel
#else
  __kernel __attribute__((reqd_work_group_size(8, 8, 1)))
#endif
void FirstAndMore(__global int* out) {
  if (out) { only_for_second(); }
}
)";

}  // namespace

TEST_CASE("A reduced program has the kept kernel and what it calls") {
  const auto reduced = reduce_source(source, {"First"});
  CHECK_THAT(reduced,
             has("void First(") && has("int shared(") && has("int leaf(") && has("int by_macro("));
  CHECK_THAT(reduced, !has("FirstAndMore") && !has("only_for_second") && !has("#pragma"));
  CHECK_THAT(reduced, has("#if RELAXED == 1\n\n#else\n\n#endif"));
  CHECK(std::ranges::count(reduced, '\n') == std::ranges::count(source, '\n'));
}

TEST_CASE("A function that is a kernel in one branch is kept for its callers") {
  constexpr std::string_view either = R"(
#if ALONE == 1
__kernel void Body(__global int* out)
#else
INLINE_FUNC void Body(__global int* out, int value)
#endif
{ }
__kernel void Caller(__global int* out) {
  Body(out, 1);
}
)";
  CHECK(reduce_source(either, {"Caller"}) == either);
}

TEST_CASE("A kernel whose first line stands twice is kept whole") {
  const auto reduced = reduce_source(source, {"FirstAndMore"});
  CHECK_THAT(reduced,
             has("  __kernel\n#else\n  __kernel __attribute__") && has("void only_for_second"));
  CHECK_THAT(reduced, !has("void First(") && !has("leaf") && has("#if EXTRA == 1"));
  CHECK(reduce_source(source, {"First", "FirstAndMore"}) == source);
}

TEST_CASE("A kernel's lines change only with what it depends on") {
  const auto lines = [](const std::string& from, const std::string& to) {
    std::string changed(source);
    changed.replace(changed.find(from), from.size(), to);
    return tuner::kernels::clblast::lines_of_kernels(changed, {"First"}).at("First");
  };
  const auto unchanged = lines("leaf", "leaf");
  CHECK(lines("for (;;)", "while (1)") == unchanged);
  CHECK(lines("leaf(int x) { return x", "leaf(int x) { return -x") != unchanged);
  CHECK(lines("INLINE_FUNC inline", "INLINE_FUNC static") != unchanged);
  CHECK(lines("#define Twice", "#define EXTRA 1\n#define Twice") != unchanged);
}
