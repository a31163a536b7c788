# One of the program's libraries. Its users link all of its objects, since nothing names those that
# only list a kernel, a strategy or a format (tuner/core/registry.hpp).
function(add_layer name)
  add_library(${name} STATIC ${ARGN})
  target_link_libraries(${name} INTERFACE $<TARGET_OBJECTS:${name}>)
  join_sources(${name})
endfunction()

# Compiles a target's sources as one, except those with flags of their own. Most of a build's time
# goes into the same templates of the standard library, fmt and nlohmann/json, file after file.
function(join_sources name)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TUNER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Hides all else of a shared library, above all the OpenCL functions that the program defines.
function(export_only name map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map})
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
endfunction()
