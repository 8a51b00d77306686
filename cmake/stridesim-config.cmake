# What find_package(stridesim) reads. It defines the target stridesim::stridesim.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
pkg_check_modules(stridesim_systemc QUIET IMPORTED_TARGET systemc)
if(NOT stridesim_systemc_FOUND)
  set(stridesim_FOUND FALSE)
  set(stridesim_NOT_FOUND_MESSAGE "pkg-config cannot find SystemC (Debian: libsystemc-dev)")
  return()
endif()

if(NOT TARGET stridesim::stridesim)
  include(${CMAKE_CURRENT_LIST_DIR}/stridesim-targets.cmake)
  target_link_libraries(stridesim::stridesim INTERFACE PkgConfig::stridesim_systemc)
  # SystemC 2.3.4 links only when its headers are read as the standard that it was built with.
  target_compile_definitions(stridesim::stridesim INTERFACE SC_CPLUSPLUS=201703L)
endif()
