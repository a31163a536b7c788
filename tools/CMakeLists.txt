add_subdirectory(preload)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS app/*.cpp cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/cli/main.cpp$")
add_library(tuner_cli STATIC ${cli_sources})
join_sources(tuner_cli)
target_compile_options(tuner_cli PRIVATE $<$<CONFIG:Release>:-O1>)  # a third less time to compile
target_link_libraries(tuner_cli PUBLIC tuner_kernels tuner_db PRIVATE tuner_plan CLI11::CLI11)
target_compile_definitions(tuner_cli PRIVATE TUNER_VERSION="${PROJECT_VERSION}")

if(TUNER_SERVICE)
  find_path(BEAST_FOLDER boost/beast.hpp REQUIRED)
  pkg_check_modules(OpenSSL REQUIRED IMPORTED_TARGET openssl)
  find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
  file(GLOB page_files CONFIGURE_DEPENDS serve/page/*.html serve/page/*.css serve/page/*.js)
  embed_files(serve/assets.cpp.in assets.cpp ${CMAKE_CURRENT_SOURCE_DIR}/serve/page
    ${page_files} ${CHART_JS} ${PROJECT_SOURCE_DIR}/docs/openapi.json)
  file(GLOB service_sources CONFIGURE_DEPENDS serve/*.cpp)
  target_sources(tuner_cli PRIVATE ${service_sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
  target_include_directories(tuner_cli SYSTEM PRIVATE ${BEAST_FOLDER})
  target_link_libraries(tuner_cli PRIVATE PkgConfig::OpenSSL)
  # Boost.Beast and Boost.Asio are slow to compile.
  set_source_files_properties(serve/connection.cpp serve/http.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_source_files_properties(cli/command.cpp PROPERTIES COMPILE_DEFINITIONS TUNER_SERVICE)
endif()

add_executable(tuner cli/main.cpp)
target_link_libraries(tuner PRIVATE tuner_cli)
add_dependencies(tuner tuner-preload)
add_custom_command(TARGET tuner POST_BUILD
  COMMAND tuner --man-page > tuner.1
  COMMAND tuner --completion > completion.bash)

# These use CLBlast as any program would, without the tuner's code.
foreach(program side-by-side race-kernel gemm-calls)
  string(REPLACE - _ source ${program})
  add_executable(${program} dev/bench/${source}.cpp)
  target_link_libraries(${program}
    PRIVATE tuner_options PkgConfig::CLBlast OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()

add_executable(many-trials dev/bench/many_trials.cpp)
target_link_libraries(many-trials PRIVATE tuner_cli)
