// Small kernels with a wrong and a right variant, for the tests of the checks.
#pragma once

#include "tests/support/own_kernel.hpp"

namespace tests {

struct Checked : OwnKernel {
  Checked() { parameters()[1]["Values"] = "[8]"; }

  tuner::Json& argument(std::size_t index) { return kernel()["Arguments"][index]; }

  // Of the one candidate, WAY=1; empty if it passes its trial.
  [[nodiscard]] std::string cause() const { return json().at("causes").value("wrong result", ""); }
};

// 256 work-items, in a kernel whose arguments each test names. WAY=1 is wrong, and WAY=2 is right.
struct Judged : Checked {
  Judged() {
    parameters()[0]["Values"] = "[0, 1, 2]";
    kernel()["GlobalSize"]["X"] = 256;
  }

  static tuner::Json buffer(const char* name, const char* type, int size,
                            const std::string& access = "", const tuner::Json& fill = nullptr) {
    tuner::Json made{{"Name", name}, {"Type", type}, {"MemoryType", "Vector"}, {"Size", size}};
    if (!access.empty()) made["AccessType"] = access;
    if (!fill.is_null()) made[fill.is_string() ? "FillType" : "FillValue"] = fill;
    return made;
  }
  static tuner::Json input(const char* name, const char* type, int size) {
    return buffer(name, type, size, "ReadOnly", "Random");
  }
  static tuner::Json output(const char* type, int size = 256) {
    return buffer("y", type, size, "WriteOnly");
  }

  void define(const std::string& declarations, const std::vector<tuner::Json>& arguments,
              const std::string& body, const std::string& before = "") {
    kernel()["Arguments"] = arguments;
    tuner::write_file(folder / "add.cl", before + "\n__kernel void add(" + declarations +
                                             ") {\n  const int i = get_global_id(0);\n" + body +
                                             "\n}\n");
  }

  [[nodiscard]] std::string verdict(int way) const {
    const auto outcome = run("verify --set WAY=" + std::to_string(way));
    return outcome.status == 0 ? "right" : outcome.out + outcome.err;
  }

  [[nodiscard]] std::string warnings() const {
    return json("tune --evaluations 1").at("warnings").dump();
  }
};

inline constexpr const char* floats = "__global float* y, __global const float* x";
inline constexpr const char* ints = "__global int* y, __global const int* x";

}  // namespace tests
