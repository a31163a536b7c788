file(GLOB_RECURSE config_files CONFIGURE_DEPENDS *.json *.in *.h)
list(FILTER config_files EXCLUDE REGEX "/configs/(examples/[^/]*|configs.cpp.in)$")
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)

# Random123's headers as one text, since a driver need not find them where the program runs.
if(TUNER_GENERATORS)
  set(random123 "#define R123_STATIC_INLINE static inline\n")
  foreach(header features/openclfeatures features/compilerfeatures array philox threefry)
    file(READ ${RANDOM123_FOLDER}/Random123/${header}.h text)
    string(REGEX REPLACE "\n#include[^\n]*" "" text "${text}")
    string(APPEND random123 "${text}")
  endforeach()
  file(CONFIGURE OUTPUT Random123 CONTENT "@random123@" @ONLY)
  list(APPEND kernel_sources ${CMAKE_CURRENT_BINARY_DIR}/Random123)
endif()

embed_files(configs.cpp.in configs.cpp ${CMAKE_CURRENT_SOURCE_DIR} ${config_files} ${kernel_sources})

add_library(tuner_configs STATIC ${CMAKE_CURRENT_BINARY_DIR}/configs.cpp)
target_link_libraries(tuner_configs PUBLIC tuner_options)
