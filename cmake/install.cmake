# What `cmake --install` and `cpack -G DEB` deliver. Nothing in it records the prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(stridesim::stridesim ALIAS stridesim_api)
target_compile_features(stridesim_api PUBLIC cxx_std_20)
# Releases keep the source compatible but not the binary interface, so each has its own soname.
set_target_properties(stridesim_api PROPERTIES
  OUTPUT_NAME stridesim EXPORT_NAME stridesim VERSION ${PROJECT_VERSION})

install(TARGETS stridesim)
install(TARGETS stridesim_api EXPORT stridesim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS stridesim_timer DESTINATION ${CMAKE_INSTALL_LIBDIR})
foreach(folder base isa models sim/api)
  target_include_directories(stridesim_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
endforeach()
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
# The program has its own copy of the shipped files. These are for users to start from.
install(DIRECTORY configs examples workloads DESTINATION ${CMAKE_INSTALL_DATADIR}/stridesim
  REGEX "/(__pycache__|\\.pytest_cache)$" EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stridesim)
install(EXPORT stridesim NAMESPACE stridesim:: FILE stridesim-targets.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(stridesim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/stridesim-config.cmake ${PROJECT_BINARY_DIR}/stridesim-config-version.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The stridesim maintainers")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs a network on SystemC models of an NPU, and gives both its outputs and its cycles.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsystemc-dev, pkg-config")  # To build against the library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)  # For the Python package.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
