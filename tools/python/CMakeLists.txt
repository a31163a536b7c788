# The package is laid out in build/python, so that it can be imported from there.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG QUIET)
need(Python_FOUND python3-dev)
need(pybind11_FOUND pybind11-dev)
stop_if_missing()

set(package ${PROJECT_BINARY_DIR}/python/tuner)
Python_add_library(tuner-python MODULE WITH_SOABI job.cpp module.cpp results.cpp)
join_sources(tuner-python)
set_target_properties(tuner-python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
target_compile_options(tuner-python PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(tuner-python PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tuner-python PRIVATE tuner_app pybind11::headers)
export_only(tuner-python exports.map)

file(GLOB package_files CONFIGURE_DEPENDS tuner/*.py tuner/*.pyi tuner/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS package_files ITEMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuner)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
add_dependencies(tuner-python tuner)

# The package has a copy of the program for its workers, since it cannot know where pip puts the command.
if(SKBUILD)
  install(FILES ${package_files} DESTINATION tuner)
  install(TARGETS tuner-python tuner DESTINATION tuner)
  install(TARGETS tuner DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS tuner-preload tuner-layer DESTINATION ${SKBUILD_DATA_DIR}/lib)
endif()
