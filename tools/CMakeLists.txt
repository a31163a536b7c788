add_subdirectory(preload)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
add_library(tuner_cli STATIC ${cli_sources})
target_link_libraries(tuner_cli PUBLIC tuner_kernels tuner_db PRIVATE tuner_plan CLI11::CLI11)
target_compile_definitions(tuner_cli PRIVATE TUNER_VERSION="${PROJECT_VERSION}")

add_executable(tuner cli/main.cpp)
target_link_libraries(tuner PRIVATE tuner_cli)
add_dependencies(tuner tuner-preload)

add_executable(side-by-side bench/side_by_side.cpp)
target_link_libraries(side-by-side
  PRIVATE tuner_options PkgConfig::CLBlast OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_executable(race-kernel bench/race_kernel.cpp)
target_link_libraries(race-kernel
  PRIVATE tuner_options PkgConfig::CLBlast OpenCL::OpenCL ${CMAKE_DL_LIBS})

add_executable(many-trials bench/many_trials.cpp)
target_link_libraries(many-trials PRIVATE tuner_cli)
