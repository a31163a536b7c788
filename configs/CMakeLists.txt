file(GLOB_RECURSE config_files CONFIGURE_DEPENDS *.json *.h.in)
list(FILTER config_files EXCLUDE REGEX "/configs/examples/[^/]*$")
embed_files(configs.cpp.in configs.cpp ${CMAKE_CURRENT_SOURCE_DIR} ${config_files})

add_library(tuner_configs STATIC ${CMAKE_CURRENT_BINARY_DIR}/configs.cpp)
target_link_libraries(tuner_configs PUBLIC tuner_options)
