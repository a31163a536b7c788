#include "kernels/spec/reach.hpp"

#include "tests/support/catch.hpp"

namespace {

std::string dependence(const std::string& text, const std::string& options = "") {
  return tuner::kernels::spec::Reach(text, options, "f").group_dependence();
}

const std::string other = "kernel void other(global int* x) { barrier(0); }\n";

}  // namespace

TEST_CASE("Other kernels, and macros that are not used, do not bind a kernel's local size") {
  CHECK(dependence(other + "#define ID get_local_id(0)\nint twice(int x) { return 2 * x + '}'; }\n"
                           "kernel void f(global int* x) { x[get_global_id(0)] = twice(1); }")
            .empty());
}

TEST_CASE("A kernel depends on its work-group through callees, macros, options and any branch") {
  const std::string calls_g = "kernel void f(global int* x) { x[0] = g(); }\n";
  CHECK(dependence("int h() { return get_group_id(0); }\nint g() { return h(); }\n" + calls_g) ==
        "get_group_id");
  CHECK(dependence("#if A\n#define g() 0\n#else\n#define g() \\\n get_local_size(0)\n#endif\n" +
                   calls_g) == "get_local_size");
  CHECK(dependence("int h() { return get_num_groups(0); }\n" + calls_g, "-D g=h") ==
        "get_num_groups");
  CHECK(dependence("int NAME() { return get_local_id(0); }\n" + calls_g, "-DNAME=g") ==
        "get_local_id");
  CHECK(!dependence("#define JOIN(a, b) a##b\n#define g() JOIN(get_, local_id)(0)\n" + calls_g)
             .empty());
  CHECK(!dependence("#include \"absent.h\"\n" + calls_g).empty());
  CHECK(dependence("int (g)(void) { return get_local_id(0); }\n" + calls_g) == "get_local_id");
  CHECK(dependence("#define g() \\ \nget_local_id(0)\nvoid h() {}\n" + calls_g) == "get_local_id");
  CHECK(dependence("kernel void f(local int* x) {}") == "local");
  CHECK(!dependence("kernel __attribute__((reqd_work_group_size(8, 1, 1))) void f() {}").empty());
}

TEST_CASE("A source whose functions cannot be told apart counts as a whole") {
  CHECK(dependence(other + "#if A\nkernel void f(int a) {\n#else\nkernel void f() {\n#endif\n}") ==
        "barrier");
  CHECK(dependence(other + "kernel void NAME() {}", "-DNAME=f") == "barrier");
}
