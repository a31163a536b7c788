glob_sources(sources)
add_layer(tuner_db ${sources})
target_compile_definitions(tuner_db PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(tuner_db
  PUBLIC tuner_engine ${SQLITECPP_LIBRARY} PkgConfig::SQLite3
  PRIVATE PkgConfig::uuid PkgConfig::libarchive ${CSV_LIBRARY})
# -O3 inlines RapidJSON, whose empty stack adds to a null pointer.
set_source_files_properties(formats/json_reader.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=pointer-overflow")
