cmake_minimum_required(VERSION 3.22)
project(stridesim VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A cycle-approximate NPU simulator with real tensor values")

option(STRIDESIM_TESTS "Build the tests and benchmarks" ON)
option(STRIDESIM_WERROR "Treat compiler warnings as errors" OFF)
option(STRIDESIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STRIDESIM_FUZZ "Build the libFuzzer targets, with both sanitizers; needs Clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/component.cmake)
include(cmake/shipped_files.cmake)
include(cmake/report_page.cmake)

# One target a folder. USES lists the only folders that it may include.
stridesim_component(base PUBLIC fmt::fmt PRIVATE Eigen3::Eigen yaml-cpp)
stridesim_component(isa USES base PRIVATE yaml-cpp PkgConfig::inih)
stridesim_component(models USES base isa PUBLIC SystemC PRIVATE Eigen3::Eigen hwy::hwy)
stridesim_component(sim/graph USES base PRIVATE Eigen3::Eigen)
stridesim_component(sim/formats USES base isa graph PRIVATE Onnx yaml-cpp ${CSV_LIBRARY})
stridesim_component(sim/lowering USES base isa graph)
stridesim_component(sim/compiler USES base isa graph lowering)
stridesim_component(sim/runner USES base isa models PRIVATE nlohmann_json::nlohmann_json)
stridesim_component(sim/studies USES base isa graph formats lowering compiler runner
  PRIVATE nlohmann_json::nlohmann_json yaml-cpp PkgConfig::xxhash)
stridesim_component(sim/report USES base isa formats lowering runner studies
  PRIVATE nlohmann_json::nlohmann_json)
stridesim_component(sim/cli USES base isa graph formats lowering compiler runner studies report
  PRIVATE CLI11::CLI11)
stridesim_component(api SHARED USES base graph formats compiler runner studies report
  PUBLIC $<BUILD_INTERFACE:SystemC>)

# The datapath's loops vectorise only with these. Neither changes a value.
file(GLOB_RECURSE datapath CONFIGURE_DEPENDS models/datapath/*.cpp)
set_source_files_properties(${datapath} PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")

# Each memory request passes through all of these. As one unit, they inline into each other.
file(GLOB request_path CONFIGURE_DEPENDS models/memory/*.cpp models/memory/dram/*.cpp
  models/dma.cpp models/initiator.cpp models/rules/request_stream.cpp)
set_target_properties(stridesim_models PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${request_path} PROPERTIES UNITY_GROUP request_path)

stridesim_ship_files(stridesim_base configs/*.yaml workloads/*.yaml)
stridesim_ship_report_page(stridesim_report)

add_executable(stridesim sim/main.cpp)
target_link_libraries(stridesim PRIVATE stridesim_cli)

include(cmake/install.cmake)

if(STRIDESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/two_npus)
endif()
