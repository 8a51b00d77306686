cmake_minimum_required(VERSION 3.22)
project(stridesim VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A cycle-approximate NPU simulator with real tensor values")

option(STRIDESIM_TESTS "Build the tests and benchmarks" ON)
option(STRIDESIM_RTL "With the tests, co-simulate the RTL; needs Verilator" OFF)
option(STRIDESIM_WERROR "Treat compiler warnings as errors" OFF)
option(STRIDESIM_BATCHES "Compile the sources of a target in batches" ON)
option(STRIDESIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STRIDESIM_FUZZ "Build the libFuzzer targets, with both sanitizers; needs Clang" OFF)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/component.cmake)
include(cmake/shipped_files.cmake)
include(cmake/report_page.cmake)

# One target a folder. USES lists the only folders that it may include.
stridesim_component(base PUBLIC fmt::fmt PRIVATE Eigen3::Eigen yaml-cpp)
stridesim_component(isa COLD /hardware/ /text/ area prices scaling USES base PRIVATE yaml-cpp)
stridesim_component(models/datapath USES base isa PRIVATE hwy::hwy)
stridesim_component(models EXCEPT datapath USES base isa datapath PUBLIC SystemC)
stridesim_component(sim/graph APART reference COLD . USES base PRIVATE Eigen3::Eigen)
stridesim_component(sim/lowering COLD . USES base isa graph)
stridesim_component(sim/schedule USES base lowering)
stridesim_component(sim/formats COLD . USES base isa graph lowering schedule
  PRIVATE Onnx nlohmann_json::nlohmann_json yaml-cpp PkgConfig::inih FlatBuffers ${CSV_LIBRARY})
stridesim_component(sim/compiler
  COLD "compiler/[a-z_]+.cpp" /bounds/ "/steps/(layouts|node_steps|outline|resample|stacks|tensors)"
    "/decide/(energy_weights|lowerings|pins)" "/emit/(core_waits|emit|memory_map|program_writer|split|tile_limit)"
  USES base isa graph lowering schedule)
stridesim_component(sim/runner COLD json replay processes timing value_checks USES base isa models
  PRIVATE nlohmann_json::nlohmann_json)
stridesim_component(sim/studies COLD . USES base isa graph formats lowering schedule compiler runner
  PRIVATE nlohmann_json::nlohmann_json yaml-cpp PkgConfig::xxhash)
stridesim_component(sim/report COLD . USES base isa graph formats lowering schedule runner studies
  PRIVATE nlohmann_json::nlohmann_json)
stridesim_component(sim/cli COLD . USES base isa graph formats lowering schedule compiler runner studies report
  PRIVATE CLI11::CLI11)
stridesim_component(sim/api SHARED USES base isa graph formats compiler runner studies report
  PUBLIC $<BUILD_INTERFACE:SystemC>)

# The datapath's loops vectorise only with these. Neither changes a value.
target_compile_options(stridesim_datapath PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math)
# A request is a long chain of scalar steps, which stalls when neighbours are read as one vector.
target_compile_options(stridesim_models PRIVATE -fno-tree-slp-vectorize)
# A timing-only run spends its time here, in many short functions that gain from being inlined.
foreach(target stridesim_compiler stridesim_isa stridesim_models)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()
# Highway includes this file again for each instruction set.
set_source_files_properties(models/datapath/kernels/highway.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

stridesim_ship_files(stridesim_base configs/*.yaml workloads/*.yaml)
stridesim_ship_report_page(stridesim_report)

add_executable(stridesim sim/main.cpp)
target_link_libraries(stridesim PRIVATE stridesim_cli)

# The library starts this program to time others. Like the library's file, it has the version in its name.
set(timer_name stridesim-timer-${PROJECT_VERSION})
add_executable(stridesim_timer sim/timer_main.cpp)
target_link_libraries(stridesim_timer PRIVATE stridesim_runner)
set_target_properties(stridesim_timer PROPERTIES OUTPUT_NAME ${timer_name})
target_compile_definitions(stridesim_runner PRIVATE STRIDESIM_TIMER_NAME="${timer_name}")
add_dependencies(stridesim_api stridesim_timer)

include(cmake/python.cmake)
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(STRIDESIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/two_npus)
endif()
