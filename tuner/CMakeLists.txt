glob_sources(sources)
add_library(tuner_engine STATIC ${sources})
target_link_libraries(tuner_engine
  PUBLIC tuner_options OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen)
join_by_folder(tuner_engine)
