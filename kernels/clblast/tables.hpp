// A set of parameters for whole calls spans several of the library's tables. It is one
// configuration, whose names have the form "Xgemm.MWG".
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "kernels/clblast/tiling.hpp"
#include "tuner/core/value.hpp"

namespace tuner::kernels::clblast {

// The size below which Gemm takes the direct path.
inline constexpr const char* threshold_parameter = "XGEMM_MIN_INDIRECT_SIZE";
inline constexpr const char* threshold_table = "GemmRoutine";
inline constexpr const char* threshold_name = "GemmRoutine.XGEMM_MIN_INDIRECT_SIZE";

// Its cube is past any size, and still within the 64 bits in which the library compares it.
inline constexpr std::int64_t always_direct = 2'000'000;

// What Gemm, and each routine that is built on it, launches.
enum class Path { direct, indirect, by_threshold };

// A set's threshold can send all calls down one path.
Path path_of(const Configuration& set);
Configuration on_path(Configuration set, Path path);

// Names without a table go to `usual`.
std::map<std::string, Configuration> by_table(const Configuration& set,
                                              const std::string& usual = "");

Configuration with_table(Configuration set, const std::string& table, const Configuration& values);

// Of a set that has Xgemm's table and the threshold.
GemmTiling tiling_of(const Configuration& set);

}  // namespace tuner::kernels::clblast
