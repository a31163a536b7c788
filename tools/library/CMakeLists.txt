add_library(tuner-library SHARED tuner.cpp)
set_target_properties(tuner-library PROPERTIES
  OUTPUT_NAME tuner EXPORT_NAME tuner SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(tuner-library PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(tuner-library INTERFACE cxx_std_17)
target_link_libraries(tuner-library PRIVATE tuner_app)
export_only(tuner-library exports.map)
if(NOT SKBUILD)
  add_dependencies(tuner tuner-library)
endif()

# Only for the linter; a test builds it against an installation.
add_executable(library-example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/configs/examples/library/example.cpp)
target_link_libraries(library-example PRIVATE tuner-library)
