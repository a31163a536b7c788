# Fills in a template's @EMBEDDED@ with a {"NAME", "TEXT"} for each file, so that the program runs
# without the checkout. A name is the path below `base`, or for a file elsewhere its last part.
function(embed_files template output base)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(EMBEDDED "")
  foreach(path IN LISTS ARGN)
    file(RELATIVE_PATH name ${base} ${path})
    string(REGEX REPLACE "^\\.\\..*/" "" name ${name})
    file(READ ${path} text)
    string(APPEND EMBEDDED "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  configure_file(${template} ${output} @ONLY)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${output}
    PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
