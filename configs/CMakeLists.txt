# Embeds the JSON files and templates of this folder, so that the program runs without the checkout.
file(GLOB_RECURSE config_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.json *.h.in)
list(FILTER config_files EXCLUDE REGEX "^examples/")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${config_files})
set(EMBEDDED_CONFIGS "")
foreach(name IN LISTS config_files)
  file(READ ${name} text)
  string(APPEND EMBEDDED_CONFIGS "{\"${name}\", R\"config(${text})config\"},\n")
endforeach()
configure_file(configs.cpp.in configs.cpp @ONLY)

add_library(tuner_configs STATIC ${CMAKE_CURRENT_BINARY_DIR}/configs.cpp)
target_link_libraries(tuner_configs PUBLIC tuner_options)
