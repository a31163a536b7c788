add_subdirectory(preload)

file(GLOB page_files CONFIGURE_DEPENDS serve/page/*.html serve/page/*.css serve/page/*.js)
embed_files(serve/assets.cpp.in assets.cpp ${CMAKE_CURRENT_SOURCE_DIR}/serve/page
  ${page_files} ${CHART_JS} ${PROJECT_SOURCE_DIR}/docs/openapi.json)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp serve/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
add_library(tuner_cli STATIC ${cli_sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
target_link_libraries(tuner_cli PUBLIC tuner_kernels tuner_db
  PRIVATE tuner_plan CLI11::CLI11 PkgConfig::httplib PkgConfig::OpenSSL)
target_compile_definitions(tuner_cli PRIVATE TUNER_VERSION="${PROJECT_VERSION}")

add_executable(tuner cli/main.cpp)
target_link_libraries(tuner PRIVATE tuner_cli)
add_dependencies(tuner tuner-preload)
add_custom_command(TARGET tuner POST_BUILD
  COMMAND tuner --man-page > tuner.1
  COMMAND tuner --completion > completion.bash)

# These use CLBlast as any program would, without the tuner's code.
foreach(program side-by-side race-kernel gemm-calls)
  string(REPLACE - _ source ${program})
  add_executable(${program} bench/${source}.cpp)
  target_link_libraries(${program}
    PRIVATE tuner_options PkgConfig::CLBlast OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()

add_executable(many-trials bench/many_trials.cpp)
target_link_libraries(many-trials PRIVATE tuner_cli)
