find_package(Catch2 REQUIRED)
find_package(ZLIB REQUIRED)

glob_sources(sources)
list(FILTER sources EXCLUDE REGEX "/programs/")
set(TUNER_TEST_FILTER "." CACHE STRING "Build only the test files whose names match, such as pool|race")
list(FILTER sources INCLUDE REGEX "/support/|(${TUNER_TEST_FILTER})[a-z0-9_]*_test.cpp$")
add_executable(blas-user programs/blas_user.cpp)
target_link_libraries(blas-user PRIVATE tuner_flags PkgConfig::CLBlast OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(blas-user PROPERTIES ENABLE_EXPORTS ON)

# The same as a library, to be loaded privately.
add_library(blas-plugin MODULE programs/blas_user.cpp)
target_link_libraries(blas-plugin PRIVATE tuner_flags PkgConfig::CLBlast OpenCL::OpenCL)

add_executable(opencl-user programs/opencl_user.cpp)
target_link_libraries(opencl-user PRIVATE tuner_flags OpenCL::OpenCL Threads::Threads)

add_executable(solver-client programs/solver_client.cpp)
target_link_libraries(solver-client PRIVATE tuner_flags)

# It links only with Clang; see docs/robustness.md.
add_executable(fuzz-parsers EXCLUDE_FROM_ALL programs/fuzz_parsers.cpp)
target_link_libraries(fuzz-parsers PRIVATE tuner_app)
target_link_options(fuzz-parsers PRIVATE -fsanitize=fuzzer)

set(skipped_status 77)
add_executable(tuner-tests ${sources})
target_link_libraries(tuner-tests PRIVATE tuner_app Catch2::Catch2 ZLIB::ZLIB)
target_compile_options(tuner-tests PRIVATE -O0)  # halves the time to compile
target_compile_definitions(tuner-tests PRIVATE
  TUNER_PROGRAM="$<TARGET_FILE:tuner>"
  SIDE_BY_SIDE_PROGRAM="$<TARGET_FILE:side-by-side>"
  BLAS_USER_PROGRAM="$<TARGET_FILE:blas-user>"
  BLAS_PLUGIN="$<TARGET_FILE:blas-plugin>"
  SOLVER_CLIENT="$<TARGET_FILE:solver-client>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  SKIPPED_STATUS=${skipped_status}
  CATCH_MAJOR=${Catch2_VERSION_MAJOR})
add_dependencies(tuner-tests tuner side-by-side blas-user blas-plugin solver-client)
target_precompile_headers(tuner-tests PRIVATE support/catch.hpp <fmt/format.h> <filesystem> <nlohmann/json.hpp>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# `tools/setup.sh test` puts Intel's driver into the build folder. The default leaves out the slow
# tests, and those that depend on PoCL's ways.
set(TUNER_SECOND_DRIVER_TESTS
  "^(gemm_workload|native_gemm|rng|own_arguments|own_sizes|any_program|python_arguments)_test$|_half$"
  CACHE STRING "The tests that also run under Intel's driver, as intel_NAME")
set(second_driver ${PROJECT_BINARY_DIR}/intel)

function(add_tuner_test name folder environment)
  set(names ${name})
  if(EXISTS ${second_driver}/intel.icd AND name MATCHES "${TUNER_SECOND_DRIVER_TESTS}")
    list(APPEND names intel_${name})
  endif()
  foreach(each IN LISTS names)
    add_test(NAME ${each} COMMAND ${ARGN} WORKING_DIRECTORY ${folder})
    set_tests_properties(${each} PROPERTIES TIMEOUT 1200 ENVIRONMENT "${environment}")
    list(APPEND environment OCL_ICD_VENDORS=${second_driver})
  endforeach()
endfunction()

# A process per source file. Catch2 tags each test with its file's name.
list(FILTER sources INCLUDE REGEX "_test.cpp$")
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_tuner_test(${name} . "" tuner-tests --filenames-as-tags "[#${name}]~[optional]")
endforeach()

# A test that needs a part which a machine may lack; see support/skip.hpp.
function(add_optional_test name part)
  if(TEST ${name})
    add_tuner_test(${name}_${part} . "" tuner-tests --filenames-as-tags "[#${name}][${part}]")
    set_tests_properties(${name}_${part} PROPERTIES SKIP_RETURN_CODE ${skipped_status})
  endif()
endfunction()
add_optional_test(gemm_workload_test half)
add_optional_test(gemm_workload_test double)
add_optional_test(rng_test curand)
add_optional_test(tune_test half)
add_optional_test(cuda_test nvrtc)
if(TEST cuda_test_nvrtc)  # `tools/setup.sh test` puts NVRTC there, if the system has none
  set_tests_properties(cuda_test_nvrtc PROPERTIES ENVIRONMENT_MODIFICATION
    LD_LIBRARY_PATH=path_list_append:${PROJECT_BINARY_DIR}/nvrtc/nvidia/cu13/lib)
endif()

# The service is tested from outside, with the distribution's Python, which has its packages.
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
file(GLOB service_tests CONFIGURE_DEPENDS service/*_test.py)
foreach(source IN LISTS service_tests)
  get_filename_component(name ${source} NAME_WE)
  add_tuner_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/service TUNER_PROGRAM=$<TARGET_FILE:tuner>
    ${SYSTEM_PYTHON} -B -m unittest ${name})
endforeach()

if(TUNER_PYTHON)
  file(GLOB python_tests CONFIGURE_DEPENDS python/*_test.py)
  foreach(source IN LISTS python_tests)
    get_filename_component(name ${source} NAME_WE)
    add_tuner_test(python_${name} ${CMAKE_CURRENT_SOURCE_DIR}/python PYTHONPATH=${PROJECT_BINARY_DIR}/python
      ${SYSTEM_PYTHON} -B -m unittest ${name})
  endforeach()
  set_tests_properties(python_cuda_test PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endif()
