// Results that a test chooses itself, stored as if they had been tuned and verified here.
#pragma once

#include "db/run_record.hpp"
#include "kernels/clblast/calls/forms.hpp"
#include "kernels/clblast/defaults.hpp"
#include "kernels/clblast/library.hpp"
#include "kernels/clblast/tables.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/context.hpp"
#include "tests/support/results.hpp"

namespace tests {

// With tiles of 16 and of 32; a launch of each shows as "Xgemm/2" and "Xgemm/4".
inline tuner::Configuration xgemm_set(int width) {
  return tuner::parse_assignments(
      fmt::format("GEMMK=0 KREG=1 KWG=16 KWI=1 MDIMA={0} MDIMC={0} MWG={1} NDIMB=4 NDIMC=4 NWG={1} "
                  "SA=0 SB=0 STRM=0 STRN=0 VWM=1 VWN=1",
                  width, 8 * width));
}

inline tuner::Configuration gemm_set(int width, std::int64_t threshold) {
  auto set = tuner::kernels::clblast::with_table({}, "Xgemm", xgemm_set(width));
  set[tuner::kernels::clblast::threshold_name] = threshold;
  return set;
}

inline tuner::Shape call(const std::string& text) {
  return tuner::kernels::calls::completed(tuner::parse_assignments("routine=" + text));
}

// With vectors of 64 bytes and tiles of 32, like the defaults'; a launch shows as "Xgemm/2".
inline tuner::Configuration wide_xgemm_set() {
  return tuner::overlay(xgemm_set(2), tuner::parse_assignments("MWG=32 NWG=32 KWG=32 VWM=16"));
}

struct Tuned : Results {
  void store(const std::string& kernel, const std::string& size, const tuner::Configuration& set,
             std::optional<std::int64_t> threshold = {}) const {
    tuner::db::Database opened(database, tuner::db::Access::write);
    tuner::db::RunRecord record(
        opened, {"tune", {device, software, {kernel, precision, tuner::parse_assignments(size)}}});
    record.add_final({{.configuration = set, .time_ms = 1, .samples = {{1, 1}}}});
    record.add_trial(tuner::Purpose::verification, {set}, 0);
    if (threshold)
      record.add_threshold({"XGEMM_MIN_INDIRECT_SIZE", default_threshold, *threshold, true});
  }

  void store_axpy() const {
    store("xaxpy", "n=4096", tuner::parse_assignments("VW=1 WGS=16 WPT=1"));
  }
  void store_gemm() const { store("xgemm", "m=64 n=64 k=64", xgemm_set(2), 32); }

  // The single set serves 64³, another 96³, and 80³ stays as it is.
  void store_workload() const {
    const tuner::DispatchTable dispatch{
        .defaults = tuner::kernels::clblast::with_table(
            gemm_set(1, default_threshold), "Xgemm",
            tuner::kernels::clblast::default_parameters(device, precision, "Xgemm")),
        .sets = {gemm_set(2, 32), gemm_set(4, 32)},
        .single_serves = {"gemm"},
        .calls = {{call("gemm m=64 n=64 k=64"), 1, 0, 30, {1, 0}, {1, 0}},
                  {call("gemm m=96 n=96 k=96"), 1, 1, 30, {9, 1}, {9, 1}},
                  {call("gemm m=80 n=80 k=80"), 1, tuner::default_set, 1, {9, 0}, {9, 0}}},
        .switch_ms = 0.5};
    store_table("gemm", dispatch);
  }

  void store_table(const std::string& family, const tuner::DispatchTable& dispatch,
                   const std::string& calls = "some") const {
    tuner::db::Database opened(database, tuner::db::Access::write);
    tuner::db::RunRecord record(
        opened, {"tune",
                 {device,
                  software,
                  {"workload", tuner::Precision::f32,
                   tuner::parse_assignments("calls=" + calls + " family=" + family)}}});
    for (const auto& set : dispatch.sets) record.add_trial(tuner::Purpose::verification, {set}, 0);
    record.add_table(dispatch);
  }

  tuner::Precision precision = tuner::Precision::f32;  // of a kernel's winner
  tuner::Device device = first_device();
  std::int64_t default_threshold =
      tuner::integer(tuner::kernels::clblast::default_parameters(device, precision, "GemmRoutine"),
                     "XGEMM_MIN_INDIRECT_SIZE");
  tuner::Software software = tuner::kernels::clblast::identify_library();
};

// Runs tests/programs/blas_user.cpp under `run`.
struct Running : Tuned {
  Outcome user(const std::string& steps, const Words& environment = {}) const {
    return shell(
        fmt::format("'{}' run --verbose -- '{}' {}", TUNER_PROGRAM, BLAS_USER_PROGRAM, steps),
        environment);
  }

  std::string launches(const std::string& steps) const {
    const auto outcome = user(steps);
    INFO(steps << ": " << outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }
};

}  // namespace tests
