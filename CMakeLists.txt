cmake_minimum_required(VERSION 3.22)
project(tuner VERSION 2.0.0 LANGUAGES CXX)

option(TUNER_TESTS "Build the tests" ON)
option(TUNER_SERVICE "Build serve, push, pull and report, which need Boost, OpenSSL and Chart.js" ON)
option(TUNER_GENERATORS "Build the random-number generators, which need Random123 and Boost" ON)
option(TUNER_PYTHON "Build the Python package, which needs pybind11" OFF)
option(TUNER_WERROR "Treat warnings as errors" OFF)
option(TUNER_UNITY "Compile each library as one file: quicker from scratch, slower after an edit" ON)
set(TUNER_SANITIZE "" CACHE STRING "Sanitizers for the program and the tests, such as address,undefined")

if(TUNER_TESTS AND NOT (TUNER_SERVICE AND TUNER_GENERATORS))
  message(FATAL_ERROR "The tests need the service and the generators; add -DTUNER_TESTS=OFF.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # the shared libraries are made of the program's objects
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

include(cmake/dependencies.cmake)

add_library(tuner_flags INTERFACE)
target_include_directories(tuner_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tuner_flags INTERFACE CL_TARGET_OPENCL_VERSION=120 _FILE_OFFSET_BITS=64)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes every reference that is looked up by a temporary name for a dangling one.
  target_compile_options(tuner_flags INTERFACE -Wno-dangling-reference)
endif()
# Aggregates with defaults are initialised in part on purpose.
target_compile_options(tuner_flags INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers
  $<$<BOOL:${TUNER_WERROR}>:-Werror>)
target_compile_options(tuner_flags INTERFACE -fno-semantic-interposition)  # or nothing is inlined
# Clang blames us for a deprecated function inside GCC 12's stable sorts.
target_compile_options(tuner_flags INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

add_library(tuner_options INTERFACE)
target_link_libraries(tuner_options INTERFACE tuner_flags fmt::fmt nlohmann_json::nlohmann_json)

# Not for the preloaded library, whose host programs have no sanitizer's runtime.
add_library(tuner_sanitizers INTERFACE)
if(TUNER_SANITIZE)
  target_compile_options(tuner_sanitizers INTERFACE -fsanitize=${TUNER_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  target_compile_definitions(tuner_sanitizers INTERFACE TUNER_SANITIZE)
  target_link_options(tuner_sanitizers INTERFACE -fsanitize=${TUNER_SANITIZE})
endif()

# All sources below the current folder.
macro(glob_sources variable)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS ${ARGN} *.cpp)
endmacro()

include(cmake/embed.cmake)
include(cmake/layer.cmake)

add_subdirectory(configs)
add_subdirectory(tuner)
add_subdirectory(kernels)
add_subdirectory(db)
add_subdirectory(tools)
if(NOT SKBUILD)
  include(cmake/package.cmake)
endif()
if(TUNER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
