# It lives in users' processes, so it loads only the C runtime. The C++ one is linked in and hidden:
# a shared one would take the place of a newer one that the program's plug-ins bring.
file(GLOB inside_sources CONFIGURE_DEPENDS clblast/*.cpp)
set(shared_sources kernels/clblast/loaded_file.cpp kernels/clblast/scratch.cpp tuner/core/files.cpp tuner/core/text.cpp)
list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/)

set(plan_sources plan.cpp memory_file.cpp)
add_library(tuner_plan OBJECT ${plan_sources})
target_link_libraries(tuner_plan PRIVATE tuner_options)

add_library(tuner-preload MODULE ${inside_sources} ${shared_sources} ${plan_sources})
set_target_properties(tuner-preload PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tuner-preload SYSTEM PRIVATE ${CLBlast_INCLUDE_DIRS})
target_link_libraries(tuner-preload
  PRIVATE tuner_flags fmt::fmt-header-only nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# A wrapper finds its own name by its address, which must therefore be the one in this file.
target_link_options(tuner-preload PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,defs)
join_sources(tuner-preload)
set_source_files_properties(clblast/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # for its macros
