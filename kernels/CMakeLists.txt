glob_sources(sources)
if(NOT TUNER_GENERATORS)
  list(FILTER sources EXCLUDE REGEX "/native/rng/")
  list(APPEND sources native/rng/generator.cpp)  # their names, which stored results may have
endif()
add_layer(tuner_kernels ${sources})
target_compile_definitions(tuner_kernels PRIVATE TUNER_GENERATORS=$<BOOL:${TUNER_GENERATORS}>)
target_include_directories(tuner_kernels SYSTEM PRIVATE ${Imath_INCLUDE_DIRS} ${RANDOM123_FOLDER} ${BOOST_FOLDER})
target_link_libraries(tuner_kernels PUBLIC tuner_engine tuner_configs PkgConfig::CLBlast ${CMAKE_DL_LIBS})
# CLBlast must find the hooks in the program, ahead of the OpenCL loader's functions.
foreach(hook clCreateProgramWithSource clGetProgramInfo clEnqueueNDRangeKernel clCreateBuffer)
  target_link_options(tuner_kernels INTERFACE "LINKER:--export-dynamic-symbol=${hook}")
endforeach()
# Every trial converts and multiplies its output on the host.
set_source_files_properties(numbers.cpp clblast/routines/matrix.cpp clblast/routines/gemm_reference.cpp clblast/routines/convolution.cpp PROPERTIES COMPILE_OPTIONS -O3)
