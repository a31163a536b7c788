# Compiles a target's sources a folder at a time. The standard library's, fmt's and nlohmann/json's
# templates are then instantiated once a folder, which is most of the time that a build takes.
# Sources with flags of their own stay apart.
function(join_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(path ${source} ABSOLUTE)
    get_filename_component(folder ${path} DIRECTORY)
    get_filename_component(name ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TUNER_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
