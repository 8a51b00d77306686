include(GoogleTest)

# Tests are many and short: compiling them fast matters more than running them fast.
add_library(stridesim_test_options INTERFACE)
target_compile_options(stridesim_test_options INTERFACE -O0)
target_include_directories(stridesim_test_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(stridesim_test_options INTERFACE GTest::gmock rapidcheck)

add_library(stridesim_test_main OBJECT support/main.cpp)
target_link_libraries(stridesim_test_main PUBLIC stridesim_test_options)

add_custom_target(all_tests)  # Without the benchmarks.

# Makes <folder>_tests from tests/<folder>. CTest gives each test a process, as SystemC needs.
function(stridesim_tests folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${files})
  stridesim_batch(${folder}_tests FILES ${files})
  target_link_libraries(${folder}_tests PRIVATE stridesim_test_main ${ARGN}
    $<TARGET_NAME_IF_EXISTS:stridesim_${folder}>)
  add_dependencies(all_tests ${folder}_tests)
  gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 600)
endfunction()

stridesim_tests(base)
stridesim_tests(isa)
stridesim_tests(models)
stridesim_tests(graph)
stridesim_tests(formats Onnx)
stridesim_tests(lowering stridesim_formats)
stridesim_tests(compiler stridesim_report)
stridesim_tests(runner)
stridesim_tests(studies Onnx)
stridesim_tests(report)
stridesim_tests(cli Onnx FlatBuffers nlohmann_json::nlohmann_json)
stridesim_tests(api nlohmann_json::nlohmann_json)
stridesim_tests(released stridesim_cli nlohmann_json::nlohmann_json)
stridesim_tests(validation stridesim_studies)

add_dependencies(runner_tests stridesim_timer)
set_source_files_properties(runner/timing_test.cpp PROPERTIES
  COMPILE_DEFINITIONS STRIDESIM_TIMER_PATH="$<TARGET_FILE:stridesim_timer>")

if(STRIDESIM_RTL)
  add_subdirectory(rtl)
  stridesim_tests(rtl stridesim_runner)  # With stridesim_rtl, by its name.
  # Verilator's headers take SystemC's time if they see SystemC's.
  set_source_files_properties(rtl/bench.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

add_subdirectory(benchmarks)
add_subdirectory(fuzz)
