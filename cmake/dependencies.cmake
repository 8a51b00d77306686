# Finds every library, then names all the missing ones at once.
set(missing "")
macro(stridesim_find package debian_package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing "${package} (Debian: ${debian_package})")
  endif()
endmacro()

stridesim_find(PkgConfig pkg-config)
stridesim_find(Eigen3 libeigen3-dev)
stridesim_find(yaml-cpp libyaml-cpp-dev)
stridesim_find(fmt libfmt-dev)
stridesim_find(nlohmann_json nlohmann-json3-dev)
stridesim_find(CLI11 libcli11-dev)
stridesim_find(hwy libhwy-dev)
stridesim_find(Protobuf libprotobuf-dev)  # ONNX's package expects it to be found already.
stridesim_find(ONNX libonnx-dev)
if(STRIDESIM_TESTS)
  stridesim_find(GTest "libgtest-dev libgmock-dev")
  stridesim_find(benchmark libbenchmark-dev)
  stridesim_find(rapidcheck librapidcheck-dev)
endif()
if(PkgConfig_FOUND)
  pkg_check_modules(systemc QUIET IMPORTED_TARGET systemc)
endif()
if(NOT systemc_FOUND)
  list(APPEND missing "SystemC (Debian: libsystemc-dev)")
endif()

if(missing)
  list(JOIN missing "\n  " lines)
  message(FATAL_ERROR "stridesim needs these libraries:\n  ${lines}")
endif()

# SystemC 2.3.4 links only when its headers are read as the standard that it was built with.
add_library(SystemC INTERFACE IMPORTED)
target_link_libraries(SystemC INTERFACE PkgConfig::systemc)
target_compile_definitions(SystemC INTERFACE SC_CPLUSPLUS=201703L)

# The message classes alone: the library's checker and shape inference predate current opsets.
add_library(Onnx INTERFACE IMPORTED)
target_link_libraries(Onnx INTERFACE onnx_proto protobuf::libprotobuf)
