# What `cmake --install` and `cpack` deliver.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The program looks for the libraries that it injects in ../lib, whatever the system calls that folder.
install(TARGETS tuner RUNTIME DESTINATION bin)
install(TARGETS tuner-preload tuner-layer LIBRARY DESTINATION lib)
install(TARGETS tuner-library EXPORT tuner LIBRARY DESTINATION lib)
install(DIRECTORY tools/library/include/ DESTINATION include)
install(EXPORT tuner NAMESPACE tuner:: FILE tuner-config.cmake DESTINATION lib/cmake/tuner)
write_basic_package_version_file(tuner-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tuner-config-version.cmake DESTINATION lib/cmake/tuner)
install(FILES ${PROJECT_BINARY_DIR}/tools/tuner.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tools/completion.bash RENAME tuner
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# In the checkout's layout, so that the pages' links hold.
install(FILES README.md LICENSE tools/serve/tuner.service DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY configs/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/configs)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Auto-tuner for OpenCL kernels")
set(CPACK_PACKAGE_DESCRIPTION "It finds the fastest correct parameters of CLBlast's kernels and of your own.")
set(CPACK_PACKAGE_CONTACT "The tuner project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
