# They live in users' processes, so they load only the C runtime. The C++ one is linked in and hidden:
# a shared one would take the place of a newer one that the program's plug-ins bring.
file(GLOB inside_sources CONFIGURE_DEPENDS clblast/*.cpp)
set(shared_sources kernels/clblast/loaded_file.cpp kernels/clblast/scratch.cpp tuner/core/files.cpp tuner/core/text.cpp
  # To follow the native kernels' recipes:
  kernels/native/blas/blas_call.cpp kernels/native/recipe.cpp kernels/spec/launch.cpp kernels/spec/program_text.cpp
  kernels/spec/sequence.cpp kernels/spec/t1/launches.cpp tuner/backend/opencl/binary_cache.cpp tuner/core/entry.cpp
  tuner/core/json.cpp tuner/core/value.cpp tuner/space/evaluate.cpp tuner/space/evaluate_integers.cpp
  tuner/space/expression.cpp tuner/space/resolve.cpp tuner/space/syntax.cpp)
list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/)

set(plan_sources plan.cpp memory_file.cpp rule.cpp)
add_library(tuner_plan OBJECT ${plan_sources})
target_link_libraries(tuner_plan PRIVATE tuner_options)

function(add_injected_library name exports)
  add_library(${name} MODULE ${ARGN} ${plan_sources})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  export_only(${name} ${exports})
  target_link_libraries(${name} PRIVATE tuner_flags fmt::fmt-header-only nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  # A wrapper finds its own name by its address, which must therefore be the one in this file.
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:-Bsymbolic LINKER:-z,defs)
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
  join_sources(${name})
endfunction()

add_injected_library(tuner-preload exports.map ${inside_sources} ${shared_sources} $<TARGET_OBJECTS:tuner_configs>)
target_include_directories(tuner-preload SYSTEM PRIVATE ${CLBlast_INCLUDE_DIRS})
set_source_files_properties(clblast/routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # for its macros

file(GLOB layer_sources CONFIGURE_DEPENDS layer/*.cpp)
set(text_sources kernels/spec/program_text.cpp kernels/spec/reach.cpp tuner/core/files.cpp tuner/core/text.cpp tuner/core/value.cpp)
list(TRANSFORM text_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_injected_library(tuner-layer layer/exports.map ${layer_sources} ${text_sources})
target_link_options(tuner-layer PRIVATE LINKER:-z,nodelete)  # a process may have a second loader that still uses it
