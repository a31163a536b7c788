# It lives in users' processes, so it links only the C and C++ runtimes.
file(GLOB inside_sources CONFIGURE_DEPENDS inside/*.cpp)
set(shared_sources kernels/clblast/loaded_file.cpp kernels/clblast/scratch.cpp tuner/files.cpp tuner/text.cpp)
list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/)

add_library(tuner_plan OBJECT plan.cpp)
set_target_properties(tuner_plan PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tuner_plan PRIVATE tuner_options)

add_library(tuner-preload MODULE ${inside_sources} ${shared_sources})
set_target_properties(tuner-preload PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tuner-preload SYSTEM PRIVATE ${CLBlast_INCLUDE_DIRS})
target_link_libraries(tuner-preload PRIVATE tuner_plan tuner_flags fmt::fmt-header-only ${CMAKE_DL_LIBS})
# A wrapper finds its own name by its address, which must therefore be the one in this file.
target_link_options(tuner-preload PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic LINKER:-z,defs)
join_sources(tuner-preload)
set_source_files_properties(inside/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # for its macros
