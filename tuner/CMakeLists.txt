glob_sources(sources)
add_layer(tuner_engine ${sources})
target_link_libraries(tuner_engine
  PUBLIC tuner_options tuner_sanitizers OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen spdlog::spdlog)
