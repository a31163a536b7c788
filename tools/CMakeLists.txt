add_subdirectory(preload)

# The application is a library, and the server and the command line are its clients.
function(add_tool_library name)
  add_library(${name} STATIC ${ARGN})
  join_sources(${name})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)  # a third less time to compile
  target_compile_definitions(${name} PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
endfunction()

file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS app/*.cpp)
add_tool_library(tuner_app ${app_sources})
target_link_libraries(tuner_app PUBLIC tuner_kernels tuner_db PRIVATE tuner_plan)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/cli/(main.cpp$|commands/service/)")
add_tool_library(tuner_cli ${cli_sources})
target_link_libraries(tuner_cli PUBLIC tuner_app PRIVATE CLI11::CLI11)

if(TUNER_SERVICE)
  file(GLOB page_files CONFIGURE_DEPENDS serve/page/*.html serve/page/*.css serve/page/*.js)
  embed_files(serve/assets.cpp.in assets.cpp ${CMAKE_CURRENT_SOURCE_DIR}/serve/page
    ${page_files} ${CHART_JS} ${PROJECT_SOURCE_DIR}/docs/openapi.json)
  file(GLOB service_sources CONFIGURE_DEPENDS serve/*.cpp)
  add_tool_library(tuner_serve ${service_sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
  target_link_libraries(tuner_serve PUBLIC tuner_app PRIVATE PkgConfig::OpenSSL)

  file(GLOB service_commands CONFIGURE_DEPENDS cli/commands/service/*.cpp)
  target_sources(tuner_cli PRIVATE ${service_commands})
  target_link_libraries(tuner_cli PRIVATE tuner_serve)
  target_compile_definitions(tuner_cli PRIVATE TUNER_SERVICE)
  target_include_directories(tuner_serve SYSTEM PRIVATE ${BEAST_FOLDER})
  # Boost.Beast and Boost.Asio are slow to compile.
  set_source_files_properties(serve/connection.cpp serve/http.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

add_executable(tuner cli/main.cpp)
target_link_libraries(tuner PRIVATE tuner_cli)
add_dependencies(tuner tuner-preload tuner-layer)
add_custom_command(TARGET tuner POST_BUILD
  COMMAND tuner --man-page > tuner.1
  COMMAND tuner --completion > completion.bash)

add_subdirectory(library)
if(TUNER_PYTHON)
  add_subdirectory(python)
endif()

# These use CLBlast or OpenCL as any program would, without the tuner's code.
foreach(program side-by-side gemm-calls unseen-calls against-cblas many-launches)
  string(REPLACE - _ source ${program})
  add_executable(${program} dev/bench/${source}.cpp)
  target_link_libraries(${program}
    PRIVATE tuner_options PkgConfig::CLBlast OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(unseen-calls PROPERTIES ENABLE_EXPORTS ON)

add_executable(many-trials dev/bench/many_trials.cpp)
target_link_libraries(many-trials PRIVATE tuner_app)
