#include "tuner/backend/cuda/compiler.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>
#include <sstream>

#include "tuner/core/text.hpp"
#include "tuner/job/executor.hpp"

namespace tuner::cuda {
namespace {

// The mangled name of tuner_signature<…> spells out a kernel's arguments, with their typedefs
// resolved and their sizes. It goes before the source, where none of its macros can reach it.
constexpr const char* signature_templates = R"(
template <typename T, int bytes> struct tuner_argument {};
template <typename... T> struct tuner_arguments {};
template <typename... T> __device__ tuner_arguments<tuner_argument<T, sizeof(T)>...> tuner_describe(void (*)(T...));
template <typename T> __global__ void tuner_signature() {}
)";

constexpr const char* integer_types = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
)";

constexpr const char* number_limits = R"(#pragma once
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
)";

// NVRTC has the device's functions built in, but none of the host's headers that nvcc needs for
// them.
constexpr std::array<std::pair<const char*, const char*>, 14> host_headers{
    {{"stdio.h", ""},
     {"cstdio", ""},
     {"stdlib.h", ""},
     {"cstdlib", ""},
     {"assert.h", ""},
     {"cuda.h", ""},
     {"stdint.h", integer_types},
     {"cstdint", "#include <stdint.h>"},
     {"math.h", number_limits},
     {"cmath", "#include <math.h>"},
     {"float.h", "#include <math.h>"},
     {"cfloat", "#include <math.h>"},
     {"limits.h", "#include <math.h>"},
     {"climits", "#include <math.h>"}}};

std::vector<std::string> nvrtc_files(int newest_major) {
  constexpr int oldest_major = 11;
  std::vector<std::string> files;
  for (int major = newest_major; major >= oldest_major; --major) {
    for (const char* folder : {"", "/usr/local/cuda/lib64/"})
      files.push_back(
          fmt::format("{}libnvrtc.so.{}{}", folder, major, major == oldest_major ? ".2" : ""));
  }
  return files;
}

std::string signature_of(const std::string& kernel) {
  return "tuner_signature<decltype(tuner_describe(" + kernel + "))>";
}

// As OpenCL C would name it, since users' files are checked against those names.
std::string opencl_name(const std::string& type) {
  static const std::regex noise(
      R"( (const|volatile|restrict|__restrict__)\b|^signed |^__(?=half))");
  static const std::regex twice_long("long ?long");
  return std::regex_replace(std::regex_replace(type, noise, ""), twice_long, "long");
}

std::vector<ArgumentType> arguments_in(const std::string& mangled_signature) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(mangled_signature.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) throw CandidateFailure(Status::build_failed, "its arguments cannot be told");
  static const std::regex argument(R"(tuner_argument<(.+?), (\d+)>(?=, tuner_argument<| > >\(\)))");
  const std::string_view all(text.get());
  std::vector<ArgumentType> arguments;
  for (std::cregex_iterator each(all.begin(), all.end(), argument), end; each != end; ++each) {
    const auto name = opencl_name(each->str(1));
    arguments.push_back(
        {.kind = name.ends_with('*') ? ArgumentType::Kind::buffer : ArgumentType::Kind::scalar,
         .name = name,
         .bytes = std::stoul(each->str(2))});
  }
  return arguments;
}

// The assembler reports "0 bytes spill stores" and "Used 32 registers, 400 bytes smem".
void read_resources(const std::string& log, const std::string& mangled_name,
                    KernelDeclaration& kernel) {
  const std::string heading = "Compiling entry function '";
  const auto start = std::min(log.find(heading + mangled_name + "'"), log.size());
  const auto report = log.substr(start, log.find(heading, start + 1) - start);
  const auto count_of = [&](const std::string& unit) -> std::int64_t {
    std::smatch found;
    return std::regex_search(report, found, std::regex(R"((\d+) )" + unit)) ? std::stol(found[1])
                                                                            : 0;
  };
  kernel.local_bytes = static_cast<std::size_t>(count_of("bytes smem"));
  kernel.metrics = {{registers_metric, count_of("registers")},
                    {spills_metric, count_of("bytes spill stores")}};
}

// A name that the source lacks is reported in many lines, about a file of the compiler's own.
std::string cause_in(const std::string& log) {
  static const std::regex missing(
      R"re(^__nv_name_map\(\d+\): error: identifier "(\w+)" is undefined)re");
  const auto errors = errors_in(log);
  std::smatch found;
  return std::regex_search(errors, found, missing)
             ? "the source has no kernel or symbol named " + found.str(1)
             : errors;
}

}  // namespace

Compiler::Compiler(int newest_major) : library_(nvrtc_files(newest_major), "nvrtcGetCUBIN") {
  if (!library_)
    throw DeviceError(fmt::format(
        "a CUDA kernel needs NVRTC, and libnvrtc.so.{} is missing. It is part of the CUDA toolkit "
        "and of the Python package nvidia-cuda-nvrtc; put its folder in LD_LIBRARY_PATH",
        newest_major));
  library_.call<int>("nvrtcVersion", &version_.first, &version_.second);
}

std::string Compiler::name() const {
  return fmt::format("NVRTC {}.{}", version_.first, version_.second);
}

std::vector<std::string> Compiler::flags(const std::string& given, int capability) const {
  std::vector<std::string> all{"--ptxas-options=-v", "-default-device"};
  if (version_ >= std::pair(12, 9)) all.emplace_back("--no-cache");  // a hit has no report
  const auto folder = std::filesystem::path(library_.path()).parent_path();
  for (const char* headers : {"../include", "../include/cccl", "../../cuda_runtime/include"})
    all.push_back("-I" + (folder / headers).string());
  std::istringstream words(given);
  for (std::string word; words >> word;) {
    // By itself, -O is nvcc's and for the host's code.
    if (!word.starts_with("-O") || all.back() == "-Xptxas" || all.back() == "--ptxas-options")
      all.push_back(word);
  }
  const auto names_target = [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(all, names_target))
    all.push_back(fmt::format("-arch=sm_{}", capability));
  return all;
}

Binary Compiler::compile(const std::string& source, const CompileOptions& options,
                         int capability) const {
  std::vector<const char*> names;
  std::vector<const char*> contents;
  for (const auto& [name, content] : host_headers) {
    names.push_back(name);
    contents.push_back(content);
  }
  void* program = nullptr;
  library_.call<int>("nvrtcCreateProgram", &program, (signature_templates + source).c_str(),
                     "source", static_cast<int>(names.size()), contents.data(), names.data());
  const std::shared_ptr<void> owner(
      program, [this](void* used) { library_.call<int>("nvrtcDestroyProgram", &used); });
  const auto text_of = [&](const std::string& getter) {
    std::size_t size = 0;
    library_.call<int>(getter + "Size", program, &size);
    std::string text(size, '\0');
    library_.call<int>(getter, program, text.data());
    return text;
  };
  const auto mangled = [&](const std::string& expression) {
    const char* name = "";
    library_.call<int>("nvrtcGetLoweredName", program, expression.c_str(), &name);
    return std::string(name);
  };

  auto expressions = options.kernels;
  for (const auto& symbol : options.symbols) expressions.push_back("&" + symbol);
  std::ranges::transform(options.kernels, std::back_inserter(expressions), signature_of);
  for (const auto& each : expressions)
    library_.call<int>("nvrtcAddNameExpression", program, each.c_str());
  const auto words = flags(options.flags, capability);
  std::vector<const char*> pointers;
  std::ranges::transform(words, std::back_inserter(pointers), &std::string::c_str);
  const int status = library_.call<int>("nvrtcCompileProgram", program,
                                        static_cast<int>(pointers.size()), pointers.data());
  const auto log = trimmed(text_of("nvrtcGetProgramLog"));
  if (status != 0) throw CandidateFailure(Status::build_failed, cause_in(log), log);

  Binary binary{text_of("nvrtcGetCUBIN")};
  if (binary.code.empty())
    throw CandidateFailure(
        Status::build_failed,
        "its options give no machine code; leave -arch out, or name an sm_ in it");
  for (const auto& symbol : options.symbols) binary.mangled_names[symbol] = mangled("&" + symbol);
  for (const auto& kernel : options.kernels) {
    auto& declaration = binary.declarations[kernel] = {arguments_in(mangled(signature_of(kernel)))};
    read_resources(log, binary.mangled_names[kernel] = mangled(kernel), declaration);
  }
  return binary;
}

}  // namespace tuner::cuda
